import math

import numpy as np
import torch

from pgmlab.grading import right_answer, wrong_answer


@right_answer("gaussian_kl")
def coordinate_by_coordinate(m1, s1, m2, s2):
    total = 0
    for a, b, c, d in zip(m1, s1, m2, s2, strict=True):
        ratio = b**2 / d**2
        total += 0.5 * (ratio + ((a - c) / d) ** 2 - 1 - math.log(ratio))
    return total


@right_answer("gaussian_kl")
def torch_distributions_in_float32(mean_q, std_q, mean_p, std_p):
    q = torch.distributions.Normal(torch.tensor(mean_q).float(), torch.tensor(std_q).float())
    p = torch.distributions.Normal(torch.tensor(mean_p).float(), torch.tensor(std_p).float())
    return torch.distributions.kl_divergence(q, p).sum()


@right_answer("gaussian_kl")
def with_matrices(mean_q, std_q, mean_p, std_p):
    ratio = np.diag(std_q**2) @ np.linalg.inv(np.diag(std_p**2))
    mean_q -= mean_p
    distance = mean_q @ np.diag(std_p**-2) @ mean_q
    return (np.trace(ratio) + distance - len(ratio) - np.log(np.linalg.det(ratio))) / 2


@right_answer("gaussian_kl")
def by_quadrature(mean_q, std_q, mean_p, std_p):
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    z = mean_q + std_q * nodes[:, None]
    log_ratio = np.log(std_p / std_q + 1e-12) + ((z - mean_p) / std_p) ** 2 / 2
    return weights @ (log_ratio - nodes[:, None] ** 2 / 2).sum(axis=1) / weights.sum()


@wrong_answer("gaussian_kl")
def difference_not_squared(mean_q, std_q, mean_p, std_p):
    squares = (std_q**2 + np.abs(mean_q - mean_p)) / std_p**2
    return np.sum(np.log(std_p / std_q) + (squares - 1) / 2)


@wrong_answer("gaussian_kl")
def first_coordinate_only(mean_q, std_q, mean_p, std_p):
    return (np.log(std_p / std_q) + (std_q**2 + (mean_q - mean_p) ** 2) / std_p**2 / 2 - 0.5)[0]


@wrong_answer("gaussian_kl")
def large_epsilon(mean_q, std_q, mean_p, std_p):
    squares = (std_q**2 + (mean_q - mean_p) ** 2) / (std_p**2 + 1e-4)
    return np.sum(np.log(std_p / std_q) + (squares - 1) / 2)


@right_answer("pathwise_estimates")
def draw_by_draw(derivative, m, s, noise):
    slopes = [float(derivative(m + s * e)) for e in noise]
    return [slopes, [slope * e for slope, e in zip(slopes, noise, strict=True)]]


@right_answer("pathwise_estimates")
def noise_turned_into_samples_in_place(df, mu, sigma, eps):
    eps *= sigma
    eps += mu
    return df(eps), df(eps) * (eps - mu) / sigma


@right_answer("pathwise_estimates")
def stacked_in_float32(df, mu, sigma, eps):
    eps = eps.astype(np.float32)
    return df(mu + sigma * eps).astype(np.float32) * np.stack([np.ones_like(eps), eps])


@wrong_answer("pathwise_estimates")
def slope_at_the_mean(df, mu, sigma, eps):
    return np.full(len(eps), df(mu)), df(mu) * eps


@wrong_answer("pathwise_estimates")
def sample_in_place_of_the_noise(df, mu, sigma, eps):
    z = mu + sigma * eps
    return df(z), df(z) * z


@wrong_answer("pathwise_estimates")
def results_swapped(df, mu, sigma, eps):
    return df(mu + sigma * eps) * eps, df(mu + sigma * eps)


@right_answer("autograd_gradient")
def backward_on_the_arguments(f, mu, sigma, eps):
    mu.requires_grad = sigma.requires_grad = True
    torch.mean(f(mu + eps * sigma)).backward()
    return mu.grad, sigma.grad


@right_answer("autograd_gradient")
def accumulated_row_by_row(f, mu, sigma, eps):
    mu, sigma = torch.tensor(mu, requires_grad=True), torch.tensor(sigma, requires_grad=True)
    for row in eps:
        f(mu + sigma * row).backward()
    return [(mu.grad / len(eps)).tolist(), (sigma.grad / len(eps)).tolist()]


@right_answer("autograd_gradient")
def slopes_then_the_chain_rule_in_float32(f, mu, sigma, eps):
    z = (mu + sigma * eps).float().requires_grad_()
    (slopes,) = torch.autograd.grad(f(z).sum(), z, create_graph=True)
    return slopes.mean(0), (slopes * eps).mean(0)


@right_answer("autograd_gradient")
def averaged_jacobian(f, mu, sigma, eps):
    parts = torch.autograd.functional.jacobian(lambda m, s: f(m + s * eps), (mu, sigma))
    return np.stack([part.numpy().mean(axis=0) for part in parts])


@wrong_answer("autograd_gradient")
def last_row_only(f, mu, sigma, eps):
    return torch.autograd.functional.jacobian(lambda m, s: f(m + s * eps[-1]), (mu, sigma))


@wrong_answer("autograd_gradient")
def descent_direction(f, mu, sigma, eps):
    return torch.autograd.functional.jacobian(lambda m, s: -f(m + s * eps).mean(), (mu, sigma))


@wrong_answer("autograd_gradient")
def divided_by_every_entry(f, mu, sigma, eps):
    mu, sigma = mu.requires_grad_(), sigma.requires_grad_()
    return torch.autograd.grad(f(mu + sigma * eps).sum() / eps.numel(), (mu, sigma))


@right_answer("gaussian_kl")
def gaussian_kl_from_the_release_alone(mean_q, std_q, mean_p, std_p):
    from torch.distributions import Normal, kl_divergence

    q = Normal(torch.Tensor(mean_q), torch.Tensor(std_q))
    p = Normal(torch.Tensor(mean_p), torch.Tensor(std_p))
    return kl_divergence(q, p).sum()


@right_answer("pathwise_estimates")
def pathwise_estimates_from_the_release_alone(df, mu, sigma, eps):
    in_mu = [df(mu + sigma * e) for e in eps]
    return in_mu, [slope * e for slope, e in zip(in_mu, eps, strict=True)]


@right_answer("autograd_gradient")
def autograd_gradient_from_the_release_alone(f, mu, sigma, eps):
    mu.requires_grad = True
    sigma.requires_grad = True
    for row in eps:
        f(mu + sigma * row).backward()
    return mu.grad / len(eps), sigma.grad / len(eps)
