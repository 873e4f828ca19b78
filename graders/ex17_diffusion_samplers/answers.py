import math
from itertools import pairwise

import numpy as np
import torch
from scipy.integrate import solve_ivp

from pgmlab.grading import right_answer, wrong_answer


@right_answer("dsm_loss")
def as_noise_prediction(model, clean, s, eps):
    predicted = -s * model(clean + s * eps, s)
    return torch.nn.functional.mse_loss(predicted, eps, reduction="sum") / len(clean)


@right_answer("dsm_loss")
def row_by_row(score, x0, sigma, noise):
    total = 0
    for x, s, eps in zip(x0, sigma, noise, strict=True):
        total = total + (s * score((x + s * eps)[None], s.item())[0] + eps).norm() ** 2
    return total / len(x0)


@right_answer("dsm_loss")
def through_the_denoiser(score, x0, sigma, noise):
    noisy = x0 + sigma * noise
    denoised = noisy + sigma**2 * score(noisy, sigma)
    return ((denoised - x0) / sigma).pow(2).mean(dim=0).sum()


@right_answer("dsm_loss")
def noised_in_place(score, x0, sigma, noise):
    x0 += sigma * noise
    return (sigma[:, 0] ** 2 * ((score(x0, sigma) + noise / sigma) ** 2).sum(-1)).mean()


@wrong_answer("dsm_loss")
def own_noise_drawn(score, x0, sigma, noise):
    noise = torch.randn_like(x0)
    return ((sigma * score(x0 + sigma * noise, sigma) + noise) ** 2).sum(1).mean()


@wrong_answer("dsm_loss")
def one_factor_detached(score, x0, sigma, noise):
    error = sigma * score(x0 + sigma * noise, sigma) + noise
    return (error * error.detach()).sum(1).mean()


@right_answer("reverse_sde")
def euler_in_sigma_in_place(score, x, sigmas):
    for high, low in pairwise(sigmas.tolist()):
        step = 2 * high * (high - low)
        x += step * score(x, torch.full((len(x), 1), high))
        x += math.sqrt(step) * torch.randn(x.shape)
    return x


@right_answer("reverse_sde")
def ancestral_sampling(score, x, sigmas):
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        x = torch.normal(x + drop * score(x, high), float(drop.sqrt() * low / high))
    return x


@right_answer("reverse_sde")
def stochastic_heun(score, x, sigmas):
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        kicked, slope = x + drop.sqrt() * torch.randn_like(x), score(x, high)
        x = kicked + drop * (slope + score(kicked + drop * slope, low)) / 2
    return x


@right_answer("reverse_sde")
def noise_first_from_numpy_in_float64(score, x, sigmas):
    rng = np.random.default_rng()
    for high, low in pairwise(sigmas.double()):
        x = x + torch.from_numpy(rng.normal(0, math.sqrt(high**2 - low**2), x.shape))
        x = x + (high**2 - low**2) * score(x, low)
    return x.numpy()


@wrong_answer("reverse_sde")
def the_flow_instead(score, x, sigmas):
    for high, low in pairwise(sigmas):
        x = x + (high**2 - low**2) * score(x, high) / 2
    return x


@wrong_answer("reverse_sde")
def noise_shared_by_the_coordinates(score, x, sigmas):
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        x = x + drop * score(x, high) + drop.sqrt() * torch.randn(len(x), 1)
    return x


@wrong_answer("reverse_sde")
def start_drawn_again(score, x, sigmas):
    x = sigmas[0] * torch.randn_like(x)
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        x = x + drop * score(x, high) + drop.sqrt() * torch.randn_like(x)
    return x


@wrong_answer("reverse_sde")
def uniform_noise(score, x, sigmas):
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        x = x + drop * score(x, high) + drop.sqrt() * torch.rand_like(x)
    return x


@right_answer("probability_flow")
def euler_in_log_sigma_in_place(score, x, sigmas):
    for high, low in pairwise(sigmas.tolist()):
        x += high**2 * math.log(high / low) * score(x, high)
    return x


@right_answer("probability_flow")
def heun_in_sigma(score, x, sigmas):
    for high, low in pairwise(sigmas):
        slope = high * score(x, high)
        x = x + (high - low) * (slope + low * score(x + (high - low) * slope, low)) / 2
    return x


@right_answer("probability_flow")
def score_at_the_lower_level_as_lists(score, x, sigmas):
    for i in range(1, len(sigmas)):
        x = x - sigmas[i] * (sigmas[i] - sigmas[i - 1]) * score(x, sigmas[i].expand(len(x)))
    return x.tolist()


@right_answer("probability_flow")
def adaptive_solver(score, x, sigmas):
    def velocity(sigma, flat):
        return -sigma * score(torch.tensor(flat).reshape(x.shape), sigma).numpy().ravel()

    path = solve_ivp(velocity, (float(sigmas[0]), float(sigmas[-1])), x.numpy().ravel())
    return path.y[:, -1].reshape(x.shape)


@wrong_answer("probability_flow")
def noise_kept(score, x, sigmas):
    for high, low in pairwise(sigmas):
        drop = high**2 - low**2
        x = x + drop * score(x, high) / 2 + drop.sqrt() * torch.randn_like(x)
    return x


@wrong_answer("probability_flow")
def even_spacing_assumed(score, x, sigmas):
    for high in sigmas[:-1]:
        x = x + high * (sigmas[0] - sigmas[1]) * score(x, high)
    return x


@wrong_answer("probability_flow")
def denoised_at_the_end(score, x, sigmas):
    for high, low in pairwise(sigmas):
        x = x + (high**2 - low**2) * score(x, high) / 2
    return x + sigmas[-1] ** 2 * score(x, sigmas[-1])


@right_answer("summarise")
def in_numpy(x, centres):
    x, centres = x.numpy(), centres.numpy()
    radius = np.linalg.norm(x, axis=1)
    nearest = ((x[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return radius.mean(), radius.std(), [(nearest == k).sum() for k in range(len(centres))]


@right_answer("summarise")
def plain_lists(x, centres):
    rows, centres = x.tolist(), centres.tolist()
    counts = [0] * len(centres)
    for row in rows:
        distances = [math.dist(row, centre) for centre in centres]
        counts[distances.index(min(distances))] += 1
    radii = [math.hypot(*row) for row in rows]
    mean = sum(radii) / len(radii)
    return [mean, math.sqrt(sum((r - mean) ** 2 for r in radii) / len(radii)), counts]


@right_answer("summarise")
def one_hot_from_inner_products(x, centres):
    nearest = (x @ centres.T - centres.square().sum(1) / 2).argmax(1)
    deviation, mean = torch.std_mean(x.square_().sum(1).sqrt())
    return mean.item(), deviation.item(), torch.eye(len(centres))[nearest].sum(0)


@wrong_answer("summarise")
def nearest_by_angle(x, centres):
    nearest = (x @ centres.T / centres.norm(dim=1)).argmax(1)
    return x.norm(dim=1).mean(), x.norm(dim=1).std(), nearest.bincount(minlength=len(centres))


@wrong_answer("summarise")
def distance_to_the_nearest_centre(x, centres):
    gaps, nearest = torch.cdist(x, centres).min(dim=1)
    return gaps.mean(), gaps.std(), nearest.bincount(minlength=len(centres))


@right_answer("dsm_loss")
def dsm_loss_from_the_release_alone(score, x0, sigma, noise):
    predicted = -sigma * score(x0 + sigma * noise, sigma)
    return torch.nn.functional.mse_loss(predicted, noise, reduction="sum") / len(x0)


@right_answer("reverse_sde")
def reverse_sde_from_the_release_alone(score, x, sigmas):
    levels = sigmas.tolist()
    for i in range(len(levels) - 1):
        drop = levels[i] ** 2 - levels[i + 1] ** 2
        x += drop * score(x, levels[i]) + torch.normal(0.0, drop**0.5, size=x.shape)
    return x


@right_answer("probability_flow")
def probability_flow_from_the_release_alone(score, x, sigmas):
    with torch.no_grad():
        for sigma, change in zip(sigmas[:-1], torch.diff(sigmas**2), strict=True):
            x = x - 0.5 * change * score(x, sigma * torch.ones(len(x), 1))
    return x


@right_answer("summarise")
def summarise_from_the_release_alone(x, centres):
    radii = x.norm(dim=1)
    nearest = torch.cdist(x, centres).argmin(dim=1).tolist()
    return radii.mean().item(), radii.std().item(), [nearest.count(k) for k in range(len(centres))]


@wrong_answer("summarise")
def empty_modes_put_last(x, centres):
    _, counts = torch.cdist(x, centres).argmin(dim=1).unique(return_counts=True)
    padded = torch.nn.functional.pad(counts, (0, len(centres) - len(counts)))
    return x.norm(dim=1).mean(), x.norm(dim=1).std(), padded
