import math
import random

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from pgmlab.grading import right_answer, wrong_answer


@right_answer("noisy_score")
def forward_differences(y, w, m, v, sigma):
    def log_density(t):
        return logsumexp(norm.logpdf(t[:, None], m, np.sqrt(v + sigma**2)), b=w, axis=1)

    return (log_density(y + 1e-4) - log_density(y)) / 1e-4


@right_answer("noisy_score")
def central_differences(y, w, m, v, sigma):
    def log_density(t):
        return logsumexp(norm.logpdf(t[:, None], m, np.sqrt(v + sigma**2)), b=w, axis=1)

    return (log_density(y + 1e-3) - log_density(y - 1e-3)) / 2e-3


@right_answer("noisy_score")
def lists_and_loops(y, weights, means, variances, sigma):
    parts = [(w, m, v + sigma**2) for w, m, v in zip(weights, means, variances, strict=True)]
    scores = []
    for t in y:
        logs = [math.log(w / math.sqrt(v)) - (t - m) ** 2 / (2 * v) for w, m, v in parts]
        shares = [math.exp(value - max(logs)) for value in logs]
        pulls = [share * (m - t) / v for share, (_, m, v) in zip(shares, parts, strict=True)]
        scores.append(sum(pulls) / sum(shares))
    return scores


@right_answer("noisy_score")
def from_the_posterior_mean_in_place(y, w, m, v, sigma):
    gain = v / (v + sigma**2)
    v += sigma**2
    resp = softmax(np.log(w) + norm.logpdf(y[:, None], m, np.sqrt(v)), axis=1)
    return ((resp * (m + gain * (y[:, None] - m))).sum(axis=1) - y) / sigma**2


@right_answer("noisy_score")
def in_float32(y, w, m, v, sigma):
    y, w, m, v = (a.astype(np.float32) for a in (y, w, m, v + sigma**2))
    gaps = m - y[:, None]
    return (softmax(np.log(w / np.sqrt(v)) - gaps**2 / v / 2, axis=1) * gaps / v).sum(axis=1)


@wrong_answer("noisy_score")
def underflow_hidden(y, w, m, v, sigma):
    v = v + sigma**2
    joint = w * norm.pdf(y[:, None], m, np.sqrt(v))
    return (joint * (m - y[:, None]) / v).sum(axis=1) / (joint.sum(axis=1) + 1e-300)


@wrong_answer("noisy_score")
def likeliest_component_when_it_underflows(y, w, m, v, sigma):
    v = v + sigma**2
    logs = np.log(w) + norm.logpdf(y[:, None], m, np.sqrt(v))
    joint = np.exp(logs)
    for i in np.flatnonzero(joint.sum(axis=1) == 0):
        joint[i, logs[i].argmax()] = 1
    return (joint * (m - y[:, None]) / v).sum(axis=1) / joint.sum(axis=1)


@right_answer("denoise")
def as_a_list(noisy, slopes, s):
    return [value + s * s * slope for value, slope in zip(noisy, slopes, strict=True)]


@right_answer("denoise")
def in_place(y, scores, sigma):
    scores *= sigma**2
    y += scores
    return y


@right_answer("denoise")
def through_the_predicted_noise_in_float32(y, scores, sigma):
    noise = -sigma * scores.astype(np.float32)
    return y.astype(np.float32) - sigma * noise


@wrong_answer("denoise")
def divided_by_the_variance(y, scores, sigma):
    return y + scores / sigma**2


@right_answer("denoise")
def as_a_column(y, scores, sigma):
    return (y + sigma**2 * scores)[:, None]


@right_answer("draw_pairs")
def grouped_by_component(n, w, m, v, sigma, rng):
    counts = rng.multinomial(n, w)
    x = np.repeat(m, counts) + np.repeat(np.sqrt(v), counts) * rng.standard_normal(n)
    return np.stack([x, x - sigma * rng.standard_normal(n)])


@right_answer("draw_pairs")
def one_at_a_time_with_the_standard_library(n, w, m, v, sigma, rng):
    x = [random.gauss(m[k], math.sqrt(v[k])) for k in random.choices(range(len(w)), w, k=n)]
    return x, [random.gauss(value, sigma) for value in x]


@right_answer("draw_pairs")
def by_inversion_in_float32(n, w, m, v, sigma, rng):
    labels = np.searchsorted(np.cumsum(w), rng.random(n))
    x = norm.rvs(m[labels], np.sqrt(v[labels]), random_state=rng).astype(np.float32)
    return x, x + sigma * rng.standard_normal(n, dtype=np.float32)


@wrong_answer("draw_pairs")
def one_noise_used_twice(n, w, m, v, sigma, rng):
    labels, noise = rng.choice(len(w), n, p=w), rng.normal(size=n)
    x = m[labels] + np.sqrt(v[labels]) * noise
    return x, x + sigma * noise


@wrong_answer("draw_pairs")
def one_noise_for_all(n, w, m, v, sigma, rng):
    labels = rng.choice(len(w), n, p=w)
    x = rng.normal(m[labels], np.sqrt(v[labels]))
    return x, x + sigma * rng.normal()


@wrong_answer("draw_pairs")
def uniform_noise_of_the_right_variance(n, w, m, v, sigma, rng):
    labels = rng.choice(len(w), n, p=w)
    x = rng.normal(m[labels], np.sqrt(v[labels]))
    return x, x + sigma * 3**0.5 * rng.uniform(-1, 1, n)


@wrong_answer("draw_pairs")
def noisy_values_first(n, w, m, v, sigma, rng):
    labels = rng.choice(len(w), n, p=w)
    x = rng.normal(m[labels], np.sqrt(v[labels]))
    return rng.normal(x, sigma), x


@right_answer("window_mean")
def closed_windows_in_a_loop(x, y, points, h):
    windows = [[a for a, b in zip(x, y, strict=True) if t - h <= b <= t + h] for t in points]
    return [sum(window) / len(window) for window in windows]


@right_answer("window_mean")
def one_mask_in_float32(x, y, points, h):
    inside = (np.abs(np.float32(y) - np.float32(points)[:, None]) < h).astype(np.float32)
    return inside @ np.float32(x) / inside.sum(axis=1)


@right_answer("window_mean")
def sorted_with_running_sums(x, y, points, h):
    sums = np.concatenate([[0], np.cumsum(x[np.argsort(y)])])
    y.sort()
    low, high = np.searchsorted(y, [points - h, points + h])
    return (sums[high] - sums[low]) / (high - low)


@wrong_answer("window_mean")
def median(x, y, points, h):
    return [np.median(x[np.abs(y - t) < h]) for t in points]


@wrong_answer("window_mean")
def squared_distance(x, y, points, h):
    return [x[(y - t) ** 2 < h].mean() for t in points]


@right_answer("noisy_score")
def noisy_score_from_the_release_alone(y, weights, means, variances, sigma):
    def log_density(t):
        logs = norm.logpdf(t[:, None], means, np.sqrt(variances + sigma**2))
        return logsumexp(logs, b=weights, axis=1)

    return (log_density(y + 1e-4) - log_density(y - 1e-4)) / 2e-4


@right_answer("denoise")
def denoise_from_the_release_alone(y, scores, sigma):
    y += sigma * sigma * scores
    return y


@right_answer("draw_pairs")
def draw_pairs_from_the_release_alone(n, weights, means, variances, sigma, rng):
    sizes = rng.multinomial(n, weights)
    x = np.concatenate(
        [rng.normal(m, v**0.5, k) for m, v, k in zip(means, variances, sizes, strict=True)]
    )
    return x, rng.normal(x, sigma)


@right_answer("window_mean")
def window_mean_from_the_release_alone(x, y, points, half_width):
    return [x[(t - half_width < y) & (y < t + half_width)].mean() for t in points]
