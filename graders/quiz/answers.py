import math

import numpy as np
import torch
from scipy import stats
from scipy.special import logsumexp

from pgmlab.grading import right_answer, wrong_answer


@right_answer("log_weights")
def with_scipy(z, x, model, mu, sigma):
    m, s, t = model
    return stats.norm(m, s).logpdf(z) + stats.norm(z, t).logpdf(x) - stats.norm(mu, sigma).logpdf(z)


@right_answer("log_weights")
def one_draw_at_a_time(draws, x, model, mean, std):
    m, s, t = model
    constant = math.log(std / (s * t * math.sqrt(2 * math.pi)))
    return [
        constant + (((z - mean) / std) ** 2 - ((z - m) / s) ** 2 - ((x - z) / t) ** 2) / 2
        for z in draws
    ]


@right_answer("log_weights")
def with_torch_in_float32(z, x, model, mu, sigma):
    normal, z = torch.distributions.Normal, torch.tensor(z).float()
    joint = normal(*model[:2]).log_prob(z) + normal(z, model[2]).log_prob(torch.tensor(x))
    return joint - normal(mu, sigma).log_prob(z)


@wrong_answer("log_weights")
def densities_floored(z, x, model, mu, sigma):
    m, s, t = model
    joint = stats.norm.pdf(z, m, s) * stats.norm.pdf(x, z, t)
    return np.log(joint + 1e-300) - np.log(stats.norm.pdf(z, mu, sigma) + 1e-300)


@wrong_answer("log_weights")
def prior_centred(z, x, model, mu, sigma):
    log = stats.norm.logpdf
    return log(z, 0, model[1]) + log(x, z, model[2]) - log(z, mu, sigma)


@right_answer("ideal_guide")
def by_precisions(x, model):
    m, s, t = model
    precision = s**-2 + t**-2
    mu = (m / s**2 + x / t**2) / precision
    return [mu, precision**-0.5, stats.norm.logpdf(x, m, math.hypot(s, t))]


@right_answer("ideal_guide")
def by_fitting_the_quadratic(x, model):
    z = np.array([-1.0, 0, 1])
    log_joint = stats.norm.logpdf(z, *model[:2]) + stats.norm.logpdf(x, z, model[2])
    a, b, c = np.polyfit(z, log_joint, 2)
    mu, sigma = -b / (2 * a), math.sqrt(-1 / (2 * a))
    return np.array([mu, sigma, c - stats.norm.logpdf(0, mu, sigma)], dtype=np.float32)


@right_answer("ideal_guide")
def by_quadrature(x, model):
    z, step = np.linspace(-20, 20, 4001, retstep=True)
    joint = stats.norm.pdf(z, *model[:2]) * stats.norm.pdf(x, z, model[2])
    mu = np.average(z, weights=joint)
    return mu, np.sqrt(np.average((z - mu) ** 2, weights=joint)), np.log(joint.sum() * step)


@wrong_answer("ideal_guide")
def deviations_added(x, model):
    m, s, t = model
    variance = 1 / (s**-2 + t**-2)
    return variance * (m / s**2 + x / t**2), variance**0.5, stats.norm.logpdf(x, m, s + t)


@right_answer("elbo_and_gap")
def as_entropy_and_divergence(joint, guide):
    return guide @ np.log(joint) + stats.entropy(guide), stats.entropy(guide, joint)


@right_answer("elbo_and_gap")
def with_lists(p, q):
    bound = sum(b * math.log(a / b) for a, b in zip(p, q, strict=True))
    return [bound, math.log(sum(p)) - bound]


@right_answer("elbo_and_gap")
def in_place_in_float32(joint, guide):
    np.log(joint, out=joint)
    elbo = np.float32(guide @ (joint - np.log(guide + 1e-12)))
    return np.array([elbo, logsumexp(joint) - elbo], dtype=np.float32)


@wrong_answer("elbo_and_gap")
def logarithm_outside(joint, guide):
    return np.log(guide @ (joint / guide)), 0


@wrong_answer("elbo_and_gap")
def in_bits(joint, guide):
    return guide @ np.log2(joint / guide), stats.entropy(guide, joint, base=2)


@right_answer("gradient_estimates")
def from_the_density(log_joint, slope, mu, sigma, eps):
    z = mu + sigma * eps
    log_w = log_joint(z) - stats.norm.logpdf(z, mu, sigma)
    return np.stack([log_w * (z - mu) / sigma**2, slope(z)]).astype(np.float32)


@right_answer("gradient_estimates")
def by_finite_differences(log_joint, slope, mu, sigma, eps):
    def log_w(z, centre):
        return log_joint(z) - stats.norm.logpdf(z, centre, sigma)

    z, h = mu + sigma * eps, 1e-5
    score = (log_w(z, mu - h) - log_w(z, mu + h)) / (2 * h)
    return log_w(z, mu) * score, (log_w(z + h, mu + h) - log_w(z - h, mu - h)) / (2 * h)


@right_answer("gradient_estimates")
def draw_by_draw(f, df, mean, std, noise):
    first, second = [], []
    for e in noise.tolist():
        log_w = f(mean + std * e) + e * e / 2 + math.log(std * math.sqrt(2 * math.pi))
        first.append(log_w * e / std)
        second.append(df(mean + std * e))
    return first, second


@wrong_answer("gradient_estimates")
def weight_for_its_logarithm(log_joint, slope, mu, sigma, eps):
    z = mu + sigma * eps
    return np.exp(log_joint(z)) / stats.norm.pdf(z, mu, sigma) * eps / sigma, slope(z)


@wrong_answer("gradient_estimates")
def slope_at_the_mean(log_joint, slope, mu, sigma, eps):
    z = mu + sigma * eps
    return (log_joint(z) - stats.norm.logpdf(z, mu, sigma)) * eps / sigma, slope(mu + 0 * eps)


@right_answer("gradient_variances")
def by_gauss_hermite(a, b, c, mu, sigma):
    eps, weights = np.polynomial.hermite_e.hermegauss(8)
    z = mu + sigma * eps
    score = (a * z**2 + b * z + c - stats.norm.logpdf(z, mu, sigma)) * eps / sigma
    return np.cov([score, 2 * a * z + b], aweights=weights, bias=True).diagonal()


@right_answer("gradient_variances")
def by_polynomial_moments(a, b, c, mu, sigma):
    def variance(p):
        mean, square = (q.coef @ [1, 0, 1, 0, 3, 0, 15][: len(q.coef)] for q in (p, p**2))
        return square - mean**2

    eps = np.polynomial.Polynomial([0, 1])
    z = mu + sigma * eps
    log_w = a * z**2 + b * z + c + eps**2 / 2 + math.log(2 * math.pi * sigma**2) / 2
    return [variance(log_w * eps / sigma), variance(2 * a * z + b)]


@right_answer("gradient_variances")
def as_a_sum_of_squares_in_float32(a, b, c, mu, sigma):
    level = (a * mu + b) * mu + c + np.log(2 * np.pi * sigma**2) / 2
    bend = a * sigma**2 + 0.5
    score = ((level + 3 * bend) ** 2 + 6 * bend**2) / sigma**2 + 2 * (2 * a * mu + b) ** 2
    return np.float32(score), np.float32(2 * a * sigma) ** 2


@wrong_answer("gradient_variances")
def by_a_small_simulation(a, b, c, mu, sigma):
    eps = np.random.default_rng(0).normal(size=10_000)
    z = mu + sigma * eps
    score = (a * z**2 + b * z + c - stats.norm.logpdf(z, mu, sigma)) * eps / sigma
    return score.var(), (2 * a * z).var()


@right_answer("amortised_loss")
def from_the_noise(phi, log_joint, x, eps):
    w, b, log_sigma = phi
    z = w * x + b + log_sigma.exp() * eps
    return -(log_joint(x, z) + eps**2 / 2).mean() - log_sigma - math.log(2 * math.pi) / 2


@right_answer("amortised_loss")
def observation_by_observation(phi, log_joint, x, eps):
    total = 0
    for value, noise in zip(x, eps.T, strict=True):
        guide = torch.distributions.Normal(phi[0] * value + phi[1], phi[2].exp())
        for z in guide.mean + guide.stddev * noise:
            total += guide.log_prob(z) - log_joint(value, z)
    return total / eps.numel()


@right_answer("amortised_loss")
def as_a_linear_layer_in_float32(phi, log_joint, x, eps):
    phi, x, eps = phi.float(), x.float(), eps.float()
    mu = torch.nn.functional.linear(x[:, None], phi[:1, None], phi[1:2])
    z = mu + phi[2].exp() * eps.T
    log_q = torch.distributions.Normal(mu, phi[2].exp()).log_prob(z)
    return -(log_joint(x[:, None], z) - log_q).mean(dim=1).mean()


@wrong_answer("amortised_loss")
def first_draw_only(phi, log_joint, x, eps):
    guide = torch.distributions.Normal(phi[0] * x + phi[1], phi[2].exp())
    z = guide.mean + guide.stddev * eps[0]
    return (guide.log_prob(z) - log_joint(x, z)).mean()


@wrong_answer("amortised_loss")
def weights_averaged_inside_the_logarithm(phi, log_joint, x, eps):
    guide = torch.distributions.Normal(phi[0] * x + phi[1], phi[2].exp())
    z = guide.mean + guide.stddev * eps
    return -(log_joint(x, z) - guide.log_prob(z)).exp().mean(dim=0).log().mean()


@right_answer("log_weights")
def log_weights_from_the_release_alone(z, x, model, mu, sigma):
    m, s, t = model
    return stats.norm.logpdf(z, m, s) + stats.norm.logpdf(x, z, t) - stats.norm.logpdf(z, mu, sigma)


@right_answer("ideal_guide")
def ideal_guide_from_the_release_alone(x, model):
    m, s, t = model
    gain = s**2 / (s**2 + t**2)
    return m + gain * (x - m), t * gain**0.5, stats.norm.logpdf(x, m, np.hypot(s, t))


@right_answer("elbo_and_gap")
def elbo_and_gap_from_the_release_alone(joint, guide):
    return guide @ np.log(joint) + stats.entropy(guide), stats.entropy(guide, joint)


@right_answer("gradient_estimates")
def gradient_estimates_from_the_release_alone(log_joint, slope, mu, sigma, eps):
    draws = [mu + sigma * e for e in eps]
    score = [(log_joint(z) - stats.norm.logpdf(z, mu, sigma)) * (z - mu) / sigma**2 for z in draws]
    return score, [slope(z) for z in draws]


@right_answer("gradient_variances")
def gradient_variances_from_the_release_alone(a, b, c, mu, sigma):
    e, w = np.polynomial.hermite_e.hermegauss(8)
    w = w / w.sum()
    z = mu + sigma * e
    score = (a * z**2 + b * z + c + e**2 / 2 + np.log(sigma * np.sqrt(2 * np.pi))) * e / sigma
    return w @ score**2 - (w @ score) ** 2, (2 * a * sigma) ** 2


@right_answer("amortised_loss")
def amortised_loss_from_the_release_alone(phi, log_joint, x, eps):
    q = torch.distributions.Normal(phi[0] * x + phi[1], phi[2].exp())
    total = 0
    for row in eps:
        z = q.loc + q.scale * row
        total = total + (q.log_prob(z) - log_joint(x, z)).mean()
    return total / len(eps)


@right_answer("ideal_guide")
def with_the_earlier_answer(x, model):
    m, s, t = model
    variance = 1 / (s**-2 + t**-2)
    mu, sigma = variance * (m / s**2 + x / t**2), variance**0.5
    return mu, sigma, log_weights(np.array([mu]), x, model, mu, sigma)[0]  # noqa: F821
