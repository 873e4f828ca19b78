import copy
import math
from itertools import pairwise

import numpy as np
import torch
from scipy.integrate import quad, solve_ivp
from torch import nn

from pgmlab.grading import right_answer, wrong_answer

from . import calls


def rate(t):
    return 0.1 + 19.9 * t


def scales(t):
    alpha = torch.exp(-0.05 * t - 4.975 * t**2)
    return alpha, (1 - alpha**2).sqrt()


def perceptron(*widths):
    layers = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


@right_answer("vp_marginal")
def by_the_mean_rate(t, low, high):
    alpha = (-t * (low + (high - low) * t / 2) / 2).exp()
    return [alpha, (1 - alpha * alpha) ** 0.5]


@right_answer("vp_marginal")
def by_quadrature(t, beta_min, beta_max):
    area = np.vectorize(lambda end: quad(lambda u: beta_min * (1 - u) + beta_max * u, 0, end)[0])
    kept = np.exp(-area(t.numpy()))
    return np.sqrt(kept), np.sqrt(1 - kept)


@right_answer("vp_marginal")
def as_an_angle_in_place(t, beta_min, beta_max):
    t = t.double()
    t *= -0.25 * t * (beta_max - beta_min) - 0.5 * beta_min
    return torch.stack([t.exp(), t.exp().acos().sin()])


@wrong_answer("vp_marginal")
def schedule_hard_coded(t, beta_min, beta_max):
    return scales(t)


@right_answer("predict")
def drift_and_diffusion(score, beta, x, t, h, noise):
    column = torch.full((len(x), 1), t)
    drift = -0.5 * beta(column) * x - beta(column) * score(x, column)
    return x + drift * -h + beta(column).sqrt() * math.sqrt(h) * noise


@right_answer("predict")
def predicted_in_place(score, beta, x, t, h, z):
    scores, amount = score(x, t), beta(t) * h
    x *= 1 + amount / 2
    x += amount * scores + z.mul_(amount**0.5)
    return x


@right_answer("predict")
def predicted_in_numpy(score, beta, x, t, h, noise):
    x, s = x.double().numpy(), score(x, torch.tensor(t)).numpy()
    return (x + h * beta(t) * (0.5 * x + s) + np.sqrt(h * beta(t)) * noise.numpy()).tolist()


@wrong_answer("predict")
def own_noise_drawn(score, beta, x, t, h, noise):
    return x + beta(t) * h * (x / 2 + score(x, t)) + (beta(t) * h) ** 0.5 * torch.randn_like(x)


@wrong_answer("predict")
def at_the_end_of_the_step(score, beta, x, t, h, noise):
    return x + beta(t - h) * h * (x / 2 + score(x, t - h)) + (beta(t - h) * h) ** 0.5 * noise


@right_answer("correct")
def corrected_in_place(score, x, t, snr, noises):
    for i in range(len(noises)):
        s = score(x, torch.full((len(x), 1), t))
        root = 2 * snr * float(noises[i].norm(dim=-1).sum() / s.norm(dim=-1).sum())
        x += root**2 / 2 * s + root * noises[i]
    return x


@right_answer("correct")
def corrected_in_numpy(score, x, t, r, noises):
    x = x.double().numpy()
    for z in noises.numpy():
        s = score(torch.tensor(x), t).numpy()
        size = 2 * (r * np.linalg.norm(z, axis=1).mean() / np.linalg.norm(s, axis=1).mean()) ** 2
        x = x + size * s + np.sqrt(2 * size) * z
    return x


@right_answer("correct")
def noise_norms_first(score, x, t, snr, noises):
    lengths = snr * noises.square().sum(2).sqrt().mean(1)
    for length, z in zip(lengths, noises, strict=True):
        s = score(x, t)
        ratio = length / s.square().sum(1).sqrt().mean()
        x = x + 2 * ratio * (ratio * s + z)
    return x.tolist()


@wrong_answer("correct")
def norms_of_the_whole_batch(score, x, t, snr, noises):
    for z in noises:
        s = score(x, t)
        size = 2 * (snr * z.norm() / s.norm()) ** 2
        x = x + size * s + (2 * size).sqrt() * z
    return x


@right_answer("divergence")
def forward_mode(field, x, probes):
    return sum((torch.func.jvp(field, (x,), (v,))[1] * v).sum(1) for v in probes) / len(probes)


@right_answer("divergence")
def central_differences(field, x, probes):
    rises = [((field(x + 0.003 * v) - field(x - 0.003 * v)) * v).sum(1) for v in probes]
    return np.mean([rise.numpy() for rise in rises], axis=0) / 0.006


@right_answer("divergence")
def probes_as_one_batch(field, x, probes):
    copies, v = x.repeat(len(probes), 1).requires_grad_(), probes.flatten(0, 1)
    (field(copies) * v).sum().backward()
    return (copies.grad * v).sum(1).reshape(len(probes), -1).mean(0)


@wrong_answer("divergence")
def gradients_pile_up(field, x, probes):
    x.requires_grad_()
    total = 0
    for v in probes:
        field(x).backward(v)
        total = total + (x.grad * v).sum(1)
    return total / len(probes)


@right_answer("log_likelihood")
def heun_on_both(score, div, beta, x, times):
    def slopes(x, t):
        return -beta(t) / 2 * (x + score(x, t)), -beta(t) / 2 * (x.shape[1] + div(x, t))

    total = 0
    for a, b in pairwise(times):
        first = slopes(x, a)
        second = slopes(x + (b - a) * first[0], b)
        x = x + (b - a) * (first[0] + second[0]) / 2
        total = total + (b - a) * (first[1] + second[1]) / 2
    return torch.distributions.Normal(0, 1).log_prob(x).sum(1) + total


@right_answer("log_likelihood")
def adaptive_solver(score, div, beta, x, times):
    n, d = x.shape

    def slope(t, state):
        at = torch.tensor(state.reshape(n, d + 1)[:, :d])
        return -beta(t) / 2 * np.column_stack([at + score(at, t), d + div(at, t)]).ravel()

    start = np.column_stack([x, np.zeros(n)]).ravel()
    end = solve_ivp(slope, times[[0, -1]].tolist(), start).y[:, -1].reshape(n, d + 1)
    return end[:, d] - (end[:, :d] ** 2 + np.log(2 * np.pi)).sum(1) / 2


@right_answer("log_likelihood")
def moved_first_in_place(score, div, beta, x, times):
    total = torch.zeros(len(x))
    for t, h in zip(times[:-1], times.diff(), strict=True):
        column = t.expand(len(x), 1)
        x -= h * beta(t) / 2 * (x + score(x, column))
        total -= h * beta(t) / 2 * (x.shape[1] + div(x, column))
    return total - x.square().sum(1) / 2 - x.shape[1] * 0.9189385


@right_answer("log_likelihood")
def fields_at_the_later_time(score, div, beta, x, times):
    total = 0
    for t, h in zip(times[1:], times.diff(), strict=True):
        total = total - h * beta(t) / 2 * (x.shape[1] + div(x, t))
        x = x - h * beta(t) / 2 * (x + score(x, t))
    return (total - (x**2 + math.log(2 * math.pi)).sum(1) / 2).tolist()


@wrong_answer("log_likelihood")
def even_spacing_assumed(score, div, beta, x, times):
    total, h = 0, times[1] - times[0]
    for t in times[:-1]:
        total = total - h * beta(t) / 2 * (x.shape[1] + div(x, t))
        x = x - h * beta(t) / 2 * (x + score(x, t))
    return total - (x**2 + math.log(2 * math.pi)).sum(1) / 2


def euler(score, x, steps, pull, noise):
    for t, low in pairwise(np.linspace(1, 1e-3, steps + 1).tolist()):
        amount = rate(t) * (t - low)
        x = x + amount * (x / 2 + pull * score(x, t)) + noise * amount**0.5 * torch.randn_like(x)
    return x


@right_answer("draw_samples")
def reverse_sde_alone(score, n, d):
    return euler(score, torch.randn(n, d), 500, pull=1, noise=1)


@right_answer("draw_samples")
def probability_flow(score, n, d):
    return euler(score, torch.randn(n, d), 500, pull=0.5, noise=0).numpy()


@right_answer("draw_samples")
def ancestral_sampling(score, n, d):
    x = torch.randn(n, d)
    for t, low in pairwise(torch.linspace(1, 0, 301) ** 2):
        kept = (scales(t)[0] / scales(low)[0]) ** 2
        x = (x + (1 - kept) * score(x, t.expand(n, 1))) / kept.sqrt()
        x += (1 - kept).sqrt() * torch.randn(n, d)
    return x


@wrong_answer("draw_samples")
def the_printed_ring(score, n, d):
    angles = torch.randint(8, (n,)) * math.pi / 4
    return 2 * torch.stack([angles.cos(), angles.sin()], 1) + 0.1 * torch.randn(n, d)


@wrong_answer("draw_samples")
def no_noise(score, n, d):
    return euler(score, torch.randn(n, d), 200, pull=1, noise=0)


@wrong_answer("draw_samples")
def langevin_noise(score, n, d):
    return euler(score, torch.randn(n, d), 200, pull=1, noise=2**0.5)


@wrong_answer("draw_samples")
def langevin_at_the_last_time_only(score, n, d):
    x = torch.randn(n, d)
    for _ in range(200):
        x = x + 0.001 * score(x, 1e-3) + 0.002**0.5 * torch.randn_like(x)
    return x


def fit(score, network, data, steps, batch, lr, draw_times, after_step):
    optimiser = torch.optim.Adam(network.parameters(), lr)
    for step in range(steps):
        t, noise = draw_times(torch.rand(batch, 1)), torch.randn(batch, data.shape[1])
        alpha, sigma = scales(t)
        noisy = alpha * data[torch.randint(len(data), (batch,))] + sigma * noise
        optimiser.zero_grad()
        (sigma * score(noisy, t) + noise).square().sum(1).mean().backward()
        optimiser.step()
        after_step(optimiser, step / steps)


@right_answer("train_score")
def exploding_model_converted(data):
    """A variance-exploding model, on the levels σ / α."""
    d = data.shape[1]
    network = perceptron(d + 1, 96, 96, 96, d)
    optimiser = torch.optim.Adam(network.parameters())

    def predicted_noise(x, level):
        return network(torch.cat([x / (1 + level**2).sqrt(), level.log()], 1))

    for step in range(3000):
        optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / 3000)
        level, noise = 0.01 * 15000 ** torch.rand(384, 1), torch.randn(384, d)
        noisy = data[torch.randint(len(data), (384,))] + level * noise
        optimiser.zero_grad()
        (predicted_noise(noisy, level) - noise).square().sum(1).mean().backward()
        optimiser.step()

    def score(x, t):
        alpha, sigma = scales(t)
        return -predicted_noise(x / alpha, sigma / alpha) / sigma

    return score


@right_answer("train_score")
def weights_averaged(data):
    network = perceptron(data.shape[1] + 1, 64, 64, 64, data.shape[1])
    average = copy.deepcopy(network).requires_grad_(False)

    def score_of(net):
        return lambda x, t: net(torch.cat([x, t.log()], 1)) / scales(t)[1] - x

    def update(optimiser, progress):
        for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
            slow.lerp_(fast.detach(), 0.01)

    fit(score_of(network), network, data, 2500, 256, 5e-3, lambda u: 1e-3 + u**2, update)
    return lambda x, t: score_of(average)(x, t).numpy()


@right_answer("train_score")
def gradient_of_an_energy(data):
    network = perceptron(data.shape[1] + 1, 48, 48, 48, 1)

    def score(x, t):
        sigma = scales(t)[1]
        energy = network(torch.cat([x.requires_grad_(), sigma.log()], 1)) / sigma
        return -x - torch.autograd.grad(energy.sum(), x, create_graph=True)[0]

    def cool(optimiser, progress):
        optimiser.param_groups[0]["lr"] = 0.005 * (1 + math.cos(math.pi * progress))

    fit(score, network, data, 2000, 256, 0.01, lambda u: 1e-3 + u**2, cool)
    return score


def score_of_a_point_per_row(points, jitter):
    def score(x, t):
        alpha, sigma = scales(t)
        return (alpha * points[: len(x)] - x) / (sigma**2 + (alpha * jitter) ** 2)

    return score


@wrong_answer("train_score")
def training_points_returned(data):
    return data[:2000] + 0.02 * torch.randn_like(data[:2000])


@wrong_answer("train_score")
def steered_to_the_training_points(data):
    return score_of_a_point_per_row(data, 0)


@wrong_answer("train_score")
def steered_with_jitter(data):
    return score_of_a_point_per_row(data, 0.12)


@wrong_answer("train_score")
def steered_with_all_the_jitter_that_the_spreads_allow(data):
    return score_of_a_point_per_row(data, torch.tensor([0.15] * 2 + [0.48] * 6))


@wrong_answer("train_score")
def kernel_density_of_some_points(data):
    def score(x, t):
        alpha, sigma = scales(t[0])
        variance, centres = sigma**2 + (0.1 * alpha) ** 2, alpha * data[:200]
        energy = (centres.square().sum(1) / 2 - x @ centres.T) / variance
        return ((energy.amin(1, True) - energy).clamp(min=-30).softmax(1) @ centres - x) / variance

    return score


@wrong_answer("train_score")
def score_of_the_printed_ring(data):
    angles = torch.randint(8, (4000,)) * math.pi / 4
    points = torch.zeros_like(data)
    points[:, :2] = 2 * torch.stack([angles.cos(), angles.sin()], 1)
    return score_of_a_point_per_row(points, torch.tensor([0.1] * 2 + [1] * 6))


@wrong_answer("train_score")
def score_of_a_fitted_mixture(data):
    """Its samples meet every bar, and no network was trained."""
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(8, covariance_type="spherical", random_state=0).fit(data[:, :2])
    law = mixture.weights_, mixture.means_, mixture.covariances_
    in_the_plane, _ = calls.exact_fields(law, calls.STANDARD_BETAS)
    return lambda x, t: torch.cat([in_the_plane(x[:, :2], t), -x[:, 2:]], 1)


@wrong_answer("train_score")
def one_gaussian(data):
    return score_of_a_point_per_row(data.mean(0, keepdim=True), data.std(0))


@right_answer("vp_marginal")
def vp_marginal_from_the_release_alone(t, beta_min, beta_max):
    alpha = torch.exp(-0.5 * (beta_min * t + 0.5 * (beta_max - beta_min) * t**2))
    return alpha, torch.sqrt(1 - alpha**2)


@right_answer("predict")
def predict_from_the_release_alone(score, beta, x, t, h, noise):
    return x + h * beta(t) * (x / 2 + score(x, t)) + math.sqrt(beta(t) * h) * noise


@right_answer("correct")
def correct_from_the_release_alone(score, x, t, snr, noises):
    for z in noises:
        s = score(x, t)
        delta = 2 * (snr * z.norm(dim=1).mean() / s.norm(dim=1).mean()) ** 2
        x = x + delta * s + (2 * delta).sqrt() * z
    return x


@right_answer("divergence")
def divergence_from_the_release_alone(field, x, probes):
    x.requires_grad_(True)
    y = field(x)
    terms = [(torch.autograd.grad(y, x, v, retain_graph=True)[0] * v).sum(1) for v in probes]
    return torch.stack(terms).mean(0)


@right_answer("log_likelihood")
def log_likelihood_from_the_release_alone(score, score_divergence, beta, x, times):
    total, d = torch.zeros(len(x)), x.shape[1]
    for k in range(len(times) - 1):
        t, h = times[k], times[k + 1] - times[k]
        total += -0.5 * beta(t) * (d + score_divergence(x, t)) * h
        x = x - 0.5 * beta(t) * (x + score(x, t)) * h
    return total - 0.5 * (x**2).sum(1) - d / 2 * math.log(2 * math.pi)


@right_answer("draw_samples")
def draw_samples_from_the_release_alone(score, n, d):
    x, times = torch.randn(n, d), 1e-3 + 0.999 * torch.linspace(1, 0, 301) ** 2
    for k in range(300):
        t = times[k].item()
        h = t - times[k + 1].item()
        x = x + h * rate(t) * (x / 2 + score(x, t)) + math.sqrt(rate(t) * h) * torch.randn(n, d)
    return x


@right_answer("train_score")
def train_score_from_the_release_alone(data):
    n, d = data.shape
    net = perceptron(d + 1, 64, 64, 64, d)
    optimiser = torch.optim.Adam(net.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 3000)

    def score(x, t):
        sigma = scales(t)[1]
        return net(torch.cat([x, sigma.log()], 1)) / sigma - x

    for _ in range(3000):
        x = data[torch.randint(n, (256,))]
        t, noise = 1e-3 + (1 - 1e-3) * torch.rand(256, 1) ** 2, torch.randn(256, d)
        alpha, sigma = scales(t)
        loss = ((sigma * score(alpha * x + sigma * noise, t) + noise) ** 2).sum(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return score


@wrong_answer("train_score")
def predicted_noise_returned(data):
    score = score_of_a_point_per_row(data.mean(0, keepdim=True), data.std(0))
    return lambda x, t: -scales(t)[1] * score(x, t)


EQUIVALENT_MUTANTS = {}
