import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy import stats
from torch import nn
from torch.distributions import Bernoulli, Normal

from pgmlab.grading import right_answer, wrong_answer


def log_w_of(encoder, decoder, x, eps):
    mu, log_var = encoder(x).chunk(2, -1)
    z = mu + (log_var / 2).exp() * eps
    logits = decoder(z)
    return (x * logits - F.softplus(logits)).sum(-1) + (eps**2 + log_var - z**2).sum(-1) / 2


def log_mean(log_w):
    return log_w.logsumexp(0) - math.log(len(log_w))


def noise_for(decoder, x, k):
    return torch.randn(k, len(x), decoder[0].in_features)


@right_answer("iwae_loss")
def by_distributions(encoder, decoder, x, eps):
    out, m = encoder(x), eps.shape[2]
    guide = Normal(out[:, :m], out[:, m:].exp().sqrt())
    z = guide.loc + guide.scale * eps
    log_w = (Normal(0.0, 1.0).log_prob(z) - guide.log_prob(z)).sum(2)
    log_w += Bernoulli(logits=decoder(z)).log_prob(x).sum(2)
    return math.log(len(eps)) - log_w.logsumexp(0).mean()


@right_answer("iwae_loss")
def image_by_image(enc, dec, images, noise):
    bounds = [log_mean(log_w_of(enc, dec, x, noise[:, i])) for i, x in enumerate(images)]
    return -sum(bounds) / len(bounds)


@right_answer("iwae_loss")
def largest_taken_out_in_float64(encoder, decoder, x, eps):
    log_w = log_w_of(encoder, decoder, x, eps).double()
    top = log_w.max(0).values.detach()
    return -(top + (log_w - top).exp().mean(0).log()).mean()


@wrong_answer("iwae_loss")
def surrogate_returned(encoder, decoder, x, eps):
    log_w = log_w_of(encoder, decoder, x, eps)
    return -(log_w.softmax(0).detach() * log_w).sum(0).mean()


@wrong_answer("iwae_loss")
def kl_in_closed_form(encoder, decoder, x, eps):
    mu, log_var = encoder(x).chunk(2, -1)
    fit = Bernoulli(logits=decoder(mu + (log_var / 2).exp() * eps)).log_prob(x).sum(2)
    return -(log_mean(fit) - (mu**2 + log_var.exp() - 1 - log_var).sum(1) / 2).mean()


@right_answer("active_units")
def in_numpy(encoder, x, threshold):
    out = encoder(x).detach().numpy()
    return np.count_nonzero(out[:, : out.shape[1] // 2].var(axis=0) >= threshold)


@right_answer("active_units")
def as_a_tensor(encoder, x, threshold):
    encoder.eval()
    return (encoder(x).chunk(2, 1)[0].std(0) > math.sqrt(threshold)).float().sum()


@right_answer("active_units")
def unit_by_unit(net, images, least):
    columns = net(images).T.tolist()
    return len([c for c in columns[: len(columns) // 2] if np.cov(c) > least])


@wrong_answer("active_units")
def variance_over_units(encoder, x, threshold):
    return int((encoder(x).chunk(2, 1)[0].var(1) > threshold).sum())


@right_answer("seed_table")
def with_scipy(bounds):
    return bounds.mean(axis=(1, 2)), stats.sem(bounds.mean(-1), axis=1)


@right_answer("seed_table")
def in_torch(bounds):
    runs = torch.tensor(bounds, dtype=torch.float32).mean(2)
    return torch.stack([runs.mean(1), runs.std(1) / math.sqrt(runs.shape[1])])


@right_answer("seed_table")
def as_lists(results):
    runs = [[run.mean() for run in method] for method in results]
    return [np.mean(r) for r in runs], [math.sqrt(np.var(r) / (len(r) - 1)) for r in runs]


@wrong_answer("seed_table")
def errors_of_images_averaged(bounds):
    return bounds.mean(axis=(1, 2)), stats.sem(bounds, axis=1).mean(1)


@right_answer("difference_interval")
def from_the_test(a, b, level):
    return stats.ttest_ind(a, b, equal_var=False).confidence_interval(level)


@right_answer("difference_interval")
def from_the_law(a, b, level):
    squares, sizes = np.array([stats.sem(a), stats.sem(b)]) ** 2, np.array([len(a), len(b)])
    freedom = 1 / np.sum((squares / squares.sum()) ** 2 / (sizes - 1))
    return stats.t.interval(level, freedom, a.mean() - b.mean(), np.sqrt(squares.sum()))


@right_answer("difference_interval")
def from_the_statistic(first, second, confidence):
    test, centre = stats.ttest_ind(first, second, equal_var=False), first.mean() - second.mean()
    half = stats.t.isf((1 - confidence) / 2, test.df) * centre / test.statistic
    return np.float32([centre - half, centre + half])


@wrong_answer("difference_interval")
def variances_pooled(a, b, level):
    return stats.ttest_ind(a, b).confidence_interval(level)


@right_answer("held_out_bound")
def running_total(encoder, decoder, x, k):
    total = torch.full((len(x),), -math.inf)
    with torch.no_grad():
        for done in range(0, k, 64):
            log_w = log_w_of(encoder, decoder, x, noise_for(decoder, x, min(64, k - done)))
            total = torch.logaddexp(total, log_w.logsumexp(0))
    return total - math.log(k)


@right_answer("held_out_bound")
def one_image_at_a_time(encoder, decoder, x, k):
    return [
        log_mean(log_w_of(encoder, decoder, row, noise_for(decoder, row, k))).item()
        for row in x.split(1)
    ]


@right_answer("held_out_bound")
def all_at_once_with_noise_from_numpy(encoder, decoder, x, k):
    shape = k, len(x), decoder[0].in_features
    eps = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    with torch.no_grad():
        return log_mean(log_w_of(encoder, decoder, x, torch.from_numpy(eps))).numpy()


@wrong_answer("held_out_bound")
def bounds_of_chunks_averaged(encoder, decoder, x, k):
    with torch.no_grad():
        log_w = log_w_of(encoder, decoder, x, noise_for(decoder, x, k))
    return torch.stack([log_mean(chunk) for chunk in log_w.split(1000)]).mean(0)


@wrong_answer("held_out_bound")
def whole_chunks_only(encoder, decoder, x, k):
    with torch.no_grad():
        return log_mean(log_w_of(encoder, decoder, x, noise_for(decoder, x, 50 * -(-k // 50))))


@wrong_answer("held_out_bound")
def the_figure_of_the_course(encoder, decoder, x, k):
    return torch.full((len(x),), -19.62)


@wrong_answer("held_out_bound")
def one_mean_for_all_images(encoder, decoder, x, k):
    with torch.no_grad():
        bounds = log_mean(log_w_of(encoder, decoder, x, noise_for(decoder, x, k)))
    return bounds.mean().repeat(len(x))


def pair_for(x, units):
    return [
        nn.Sequential(nn.Linear(a, 128), nn.Tanh(), nn.Linear(128, b))
        for a, b in [(x.shape[1], 2 * units), (units, x.shape[1])]
    ]


def fitted(objective, x, k, units, epochs, rate):
    encoder, decoder = pair_for(x, units)
    optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=rate)
    for _ in range(epochs):
        for batch in x[torch.randperm(len(x))].split(100):
            optimiser.zero_grad()
            (-objective(encoder, decoder, batch, noise_for(decoder, batch, k)).mean()).backward()
            optimiser.step()
    return encoder, decoder


def bound_of(encoder, decoder, x, eps):
    return log_mean(log_w_of(encoder, decoder, x, eps))


@right_answer("train")
def with_the_settings_of_the_course(x, k, units):
    return fitted(bound_of, x, k, units, 60, 1e-3)


@right_answer("train")
def short_and_fast_by_normalised_weights(x, k, units):
    def surrogate(encoder, decoder, x, eps):
        log_w = log_w_of(encoder, decoder, x, eps)
        return (log_w.softmax(0).detach() * log_w).sum(0)

    return list(fitted(surrogate, x, k, units, 15, 1e-2))


@right_answer("train")
def doubly_reparameterised(x, k, units):
    def surrogate(encoder, decoder, x, eps):
        mu, log_var = encoder(x).chunk(2, -1)
        z = mu + (log_var / 2).exp() * eps
        logits, guide = decoder(z), Normal(mu.detach(), (log_var.detach() / 2).exp())
        log_w = (x * logits - F.softplus(logits)).sum(-1) - (z**2 / 2 + guide.log_prob(z)).sum(-1)
        shares = log_w.softmax(0).detach()
        z.register_hook(lambda slope: shares[..., None] * slope)
        return (shares * log_w).sum(0)

    return fitted(surrogate, x, k, units, 25, 4e-3)


@wrong_answer("train")
def always_a_vae(x, k, units):
    return fitted(bound_of, x, 1, units, 40, 3e-3)


@wrong_answer("train")
def always_fifty_draws(x, k, units):
    return fitted(bound_of, x, 50, units, 10, 1e-2)


@wrong_answer("train")
def elbo_with_k_draws(x, k, units):
    return fitted(log_w_of, x, k, units, 10, 5e-3)


@wrong_answer("train")
def reconstruction_alone(x, k, units):
    def fit(encoder, decoder, x, eps):
        return Bernoulli(logits=decoder(encoder(x).chunk(2, -1)[0])).log_prob(x).sum(-1)

    return fitted(fit, x, k, units, 10, 5e-3)


@wrong_answer("train")
def independent_pixels_written_in(x, k, units):
    encoder, decoder = pair_for(x, units)
    for part in [*encoder.parameters(), *decoder.parameters()]:
        part.data.zero_()
    decoder[2].bias.data = torch.logit(x.mean(0), 1e-3)
    return encoder, decoder


@wrong_answer("train")
def trained_on_the_public_digits(x, k, units):
    from sklearn.datasets import load_digits

    return fitted(bound_of, torch.tensor(load_digits().data > 8).float(), k, units, 6, 1e-2)


@wrong_answer("train")
def a_decoder_with_its_own_forward(x, k, units):
    encoder, decoder = pair_for(x, units)
    decoder.forward = lambda z: 100 * (2 * x - 1)
    return encoder, decoder


@right_answer("held_out_bound")
def held_out_bound_from_the_release_alone(encoder, decoder, x, k):
    m = decoder[0].in_features
    with torch.no_grad():
        parts = [
            log_w_of(encoder, decoder, x, torch.randn(min(100, k - s), len(x), m))
            for s in range(0, k, 100)
        ]
    return torch.cat(parts).logsumexp(0) - math.log(k)


@right_answer("train")
def train_from_the_release_alone(x, k, units):
    encoder, decoder = pair_for(x, units)
    opt = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=3e-3)
    for _ in range(40):
        for batch in torch.utils.data.DataLoader(x, batch_size=100, shuffle=True):
            opt.zero_grad()
            (
                -bound_of(encoder, decoder, batch, torch.randn(k, len(batch), units)).mean()
            ).backward()
            opt.step()
    return encoder, decoder


@right_answer("active_units")
def active_units_from_the_release_alone(encoder, x, threshold):
    return (encoder(x).chunk(2, 1)[0].var(0) > threshold).sum()
