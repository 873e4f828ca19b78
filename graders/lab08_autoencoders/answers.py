import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logsumexp
from torch.distributions import Bernoulli, Normal, kl_divergence

from pgmlab.grading import right_answer, wrong_answer


@right_answer("bernoulli_log_likelihood")
def by_cross_entropy(x, logits):
    targets = x.expand_as(logits)
    return -F.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(2)


@right_answer("bernoulli_log_likelihood")
def by_distribution(images, scores):
    return Bernoulli(logits=scores).log_prob(images).sum(-1)


@right_answer("bernoulli_log_likelihood")
def draw_by_draw_in_float64(x, logits):
    rows = [torch.where(x == 1, F.logsigmoid(a), F.logsigmoid(-a)).sum(1) for a in logits.double()]
    return torch.stack(rows)


@wrong_answer("bernoulli_log_likelihood")
def probabilities_clamped(x, logits):
    on = logits.sigmoid().clamp(1e-7, 1 - 1e-7)
    return (x * on.log() + (1 - x) * (1 - on).log()).sum(-1)


@wrong_answer("bernoulli_log_likelihood")
def logarithms_floored_at_minus_100(x, logits):
    return -F.binary_cross_entropy(logits.sigmoid(), x.expand_as(logits), reduction="none").sum(2)


@right_answer("elbo")
def kl_from_torch(log_likelihood, mu, log_var, eps):
    guide = Normal(mu, log_var.exp().sqrt())
    fit = log_likelihood(guide.loc + guide.scale * eps).mean(0)
    return fit - kl_divergence(guide, Normal(0.0, 1.0)).sum(1)


@right_answer("elbo")
def one_draw_at_a_time(f, mean, lv, noise):
    fit = sum(f(mean + (0.5 * lv).exp() * e) for e in noise) / len(noise)
    return fit + 0.5 * (1 + lv - mean.pow(2) - lv.exp()).sum(1)


@right_answer("elbo")
def by_entropy_in_float64(log_likelihood, mu, log_var, eps):
    mu, log_var = mu.double(), log_var.double()
    entropy = (log_var + math.log(2 * math.pi * math.e)).sum(1) / 2
    prior = -(mu**2 + log_var.exp() + math.log(2 * math.pi)).sum(1) / 2
    return log_likelihood(eps * (log_var / 2).exp() + mu).mean(0) + prior + entropy


@wrong_answer("elbo")
def own_noise_drawn(log_likelihood, mu, log_var, eps):
    z = mu + (log_var / 2).exp() * torch.randn_like(eps)
    return log_likelihood(z).mean(0) - (mu**2 + log_var.exp() - 1 - log_var).sum(1) / 2


@wrong_answer("elbo")
def kl_detached(log_likelihood, mu, log_var, eps):
    kl = (mu**2 + log_var.exp() - 1 - log_var).sum(1).detach() / 2
    return log_likelihood(mu + (log_var / 2).exp() * eps).mean(0) - kl


@right_answer("log_weights")
def by_densities(log_likelihood, mu, log_var, eps):
    guide = Normal(mu, (log_var / 2).exp())
    z = mu + guide.scale * eps
    return log_likelihood(z) + (Normal(0.0, 1.0).log_prob(z) - guide.log_prob(z)).sum(-1)


@right_answer("log_weights")
def with_all_constants(log_likelihood, mu, log_var, eps):
    z = mu + log_var.exp().sqrt() * eps
    total = log_likelihood(z)
    total += -0.5 * (z**2 + math.log(2 * math.pi)).sum(2)
    total -= -0.5 * ((z - mu) ** 2 / log_var.exp() + log_var + math.log(2 * math.pi)).sum(2)
    return total


@right_answer("log_weights")
def stacked_rows(f, mean, lv, noise):
    rows = []
    for e in noise:
        z = mean + (lv / 2).exp() * e
        rows.append(f(z) + (e.square().sum(1) + lv.sum(1) - z.square().sum(1)) / 2)
    return torch.stack(rows)


@wrong_answer("log_weights")
def density_of_the_guide_detached(log_likelihood, mu, log_var, eps):
    z = mu + (log_var / 2).exp() * eps
    return log_likelihood(z) + (eps**2 + log_var.detach() - z**2).sum(-1) / 2


@right_answer("iw_bound")
def largest_taken_out(log_w):
    top = log_w.max(0).values
    log_w -= top
    return top + log_w.exp().mean(0).log()


@right_answer("iw_bound")
def with_scipy(log_w):
    return logsumexp(log_w.numpy(), axis=0, b=1 / len(log_w))


@right_answer("iw_bound")
def as_a_list(weights):
    return [np.logaddexp.reduce(column) - np.log(len(column)) for column in weights.T.tolist()]


@wrong_answer("iw_bound")
def one_shift_for_all_images(log_w):
    return (log_w.double() - log_w.max()).exp().mean(0).log() + log_w.max()


@wrong_answer("iw_bound")
def largest_weight_alone(log_w):
    return log_w.max(0).values - math.log(len(log_w))


@right_answer("refine")
def mean_loss_in_place(bound, mu, log_var, steps, rate):
    optimiser = torch.optim.Adam([mu.requires_grad_(), log_var.requires_grad_()], rate)
    for _ in range(steps):
        (-bound(mu, log_var).mean()).backward()
        optimiser.step()
        optimiser.zero_grad()
    return mu, log_var


@right_answer("refine")
def one_parameter(bound, mu, log_var, steps, rate):
    both = torch.nn.Parameter(torch.stack([mu, log_var]))
    optimiser = torch.optim.Adam([both], lr=rate, maximize=True)
    for _ in range(steps):
        optimiser.zero_grad()
        bound(*both).sum().backward()
        optimiser.step()
    return both.detach()


@right_answer("refine")
def adam_written_out(bound, mu, log_var, steps, rate):
    point, first, second = torch.stack([mu, log_var]).double(), 0, 0
    for t in range(1, steps + 1):
        (slope,) = torch.autograd.grad(bound(*point.requires_grad_()).sum(), point)
        first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
        size = (second / (1 - 0.999**t)).sqrt() + 1e-8
        point = point.detach() + rate * first / (1 - 0.9**t) / size
    return point[0].numpy(), point[1].numpy()


@right_answer("split_gap")
def as_the_remainder(log_evidence, encoder_log_w, refined_log_w):
    amortisation = (refined_log_w - encoder_log_w).mean(0)
    return [log_evidence - encoder_log_w.mean(0) - amortisation, amortisation]


@right_answer("split_gap")
def as_one_array(evidence, first, second):
    return -np.diff([evidence.numpy(), second.numpy().mean(0), first.numpy().mean(0)], axis=0)


@right_answer("split_gap")
def image_by_image(evidence, first, second):
    images = range(len(evidence))
    return (
        [float(evidence[i] - second[:, i].mean()) for i in images],
        [float(second[:, i].mean() - first[:, i].mean()) for i in images],
    )


@wrong_answer("split_gap")
def images_pooled(log_evidence, encoder_log_w, refined_log_w):
    return log_evidence - refined_log_w.mean(), (refined_log_w - encoder_log_w).mean(0)


@wrong_answer("split_gap")
def gaps_made_positive(log_evidence, encoder_log_w, refined_log_w):
    best = refined_log_w.mean(0)
    return (log_evidence - best).abs(), (best - encoder_log_w.mean(0)).abs()


EQUIVALENT_MUTANTS = {
    "refine: bound(mu, log_var).sum -> bound(mu, log_var).mean": (
        "Adam's steps do not depend on the scale of the loss."
    ),
}


@right_answer("bernoulli_log_likelihood")
def bernoulli_log_likelihood_from_the_release_alone(x, logits):
    return torch.distributions.Bernoulli(logits=logits).log_prob(x).sum(-1)


@right_answer("elbo")
def elbo_from_the_release_alone(log_likelihood, mu, log_var, eps):
    q = torch.distributions.Normal(mu, (log_var / 2).exp())
    kl = torch.distributions.kl_divergence(q, torch.distributions.Normal(0.0, 1.0))
    return log_likelihood(mu + q.scale * eps).mean(0) - kl.sum(1)


@right_answer("log_weights")
def log_weights_from_the_release_alone(log_likelihood, mu, log_var, eps):
    z = mu + log_var.exp().sqrt() * eps
    return log_likelihood(z) + 0.5 * (eps**2 + log_var - z**2).sum(2)


@right_answer("iw_bound")
def iw_bound_from_the_release_alone(log_w):
    top = log_w.max(0).values
    return top + (log_w - top).exp().mean(0).log()


@right_answer("refine")
def refine_from_the_release_alone(bound, mu, log_var, steps, rate):
    mu, log_var = torch.nn.Parameter(mu), torch.nn.Parameter(log_var)
    opt = torch.optim.Adam([mu, log_var], lr=rate, maximize=True)
    for _ in range(steps):
        bound(mu, log_var).mean().backward()
        opt.step()
        opt.zero_grad()
    return mu, log_var


@right_answer("split_gap")
def split_gap_from_the_release_alone(log_evidence, encoder_log_w, refined_log_w):
    best = refined_log_w.mean(0)
    return log_evidence - best, best - encoder_log_w.mean(0)
