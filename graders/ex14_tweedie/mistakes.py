"""The known mistakes, which feedback names."""

import numpy as np

from pgmlab.grading import (
    Rng,
)
from reference import denoising, mixture
from reference.arrays import Array

from .criteria import (
    denoise,
    draw_pairs,
    hand_denoised,
    hand_score,
    hand_variance,
    noisy_score,
    window_mean,
)

# By hand


@hand_variance.mistake
def sum_squared(deviation: float, sigma: float) -> float:
    """The standard deviations are added, and the sum is squared.

    For independent variables it is the variances that add.
    """
    return (deviation + sigma) ** 2


@hand_variance.mistake
def nothing_squared(deviation: float, sigma: float) -> float:
    """The two standard deviations are added as if they were variances.

    A variance is the square of a standard deviation.
    """
    return deviation + sigma


@hand_score.mistake
def points_downhill(mean: int, y: int, hand_variance: float) -> float:
    """The sign is flipped.

    The score points to where the density is higher.
    """
    return (y - mean) / hand_variance


@hand_score.mistake
def clean_score(mean: int, y: int, deviation: float) -> float:
    """This is the score of the clean law.

    The formula needs the density of the noisy value.
    """
    return (mean - y) / deviation**2


@hand_denoised.mistake
def step_of_sigma(y: int, sigma: float, hand_score: float) -> float:
    """The score is multiplied by the standard deviation of the noise.

    Check the units: a score is the inverse of a length.
    """
    return y + sigma * hand_score


@hand_denoised.mistake
def step_backwards(y: int, sigma: float, hand_score: float) -> float:
    """The correction has the wrong sign.

    Denoising moves the observation towards the mean of the clean law.
    """
    return y - sigma**2 * hand_score


# noisy_score


@noisy_score.mistake
def noise_left_out(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """This is the score of the clean mixture.

    The noise widens every component.
    """
    return denoising.noisy_score(y, w, means, v, 0)


@noisy_score.mistake
def deviations_added(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """The standard deviations of a component and of the noise are added.

    For independent variables it is the variances that add.
    """
    return denoising.noisy_score(y, w, means, (np.sqrt(v) + sigma) ** 2, 0)


@noisy_score.mistake
def sigma_as_variance(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """`sigma` is used as a variance.

    It is the standard deviation of the noise.
    """
    return denoising.noisy_score(y, w, means, v, sigma**0.5)


@noisy_score.mistake
def variances_squared(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """`variances` is used as if it held standard deviations.

    Its entries are already squared.
    """
    return denoising.noisy_score(y, w, means, v**2, sigma)


@noisy_score.mistake
def weights_left_out(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """The weights are left out.

    A rare component pulls less than a common one at the same distance.
    """
    return denoising.noisy_score(y, np.ones_like(w), means, v, sigma)


@noisy_score.mistake
def normalisers_left_out(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """The constant in front of each component's density is left out.

    It cancels only when every component has the same variance.
    """
    return denoising.noisy_score(y, w * np.sqrt(v + sigma**2), means, v, sigma)


@noisy_score.mistake
def sign_flipped(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """The sign is flipped.

    The score points to where the density is higher.
    """
    return -denoising.noisy_score(y, w, means, v, sigma)


@noisy_score.mistake
def scores_averaged(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """The components' scores are averaged with the prior weights.

    The logarithm of a sum is not the sum of the logarithms: near components must count for more.
    """
    return (means - y[:, None]) / (v + sigma**2) @ w


@noisy_score.mistake
def slope_of_the_density(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """This is the slope of the density.

    The score is the slope of its logarithm.
    """
    density = np.exp(mixture.log_joint(y, w, means, v + sigma**2)).sum(axis=1)
    return density * denoising.noisy_score(y, w, means, v, sigma)


@noisy_score.mistake
def densities_underflow(y: Array, w: Array, means: Array, v: Array, sigma: float) -> Array:
    """Far from every mean, all the densities underflow to 0, and the result is 0/0.

    Only their ratios matter: work with log-densities.
    """
    joint = np.exp(mixture.log_joint(y, w, means, v + sigma**2))
    return (joint * (means - y[:, None]) / (v + sigma**2)).sum(axis=1) / joint.sum(axis=1)


# denoise


@denoise.mistake
def sigma_not_squared(y: Array, scores: Array, sigma: float) -> Array:
    """The score is multiplied by the standard deviation of the noise.

    Check the units: a score is the inverse of a length.
    """
    return y + sigma * scores


@denoise.mistake
def score_subtracted(y: Array, scores: Array, sigma: float) -> Array:
    """The correction has the wrong sign.

    Denoising moves an observation to where the density is higher.
    """
    return y - sigma**2 * scores


@denoise.mistake
def correction_only(y: Array, scores: Array, sigma: float) -> Array:
    """This is the correction alone.

    Where the score is zero, the observation stays where it is.
    """
    return sigma**2 * scores


@denoise.mistake
def correction_halved(y: Array, scores: Array, sigma: float) -> Array:
    """The correction is half of what it should be.

    A Langevin step has a factor ½, and Tweedie's formula has none.
    """
    return y + sigma**2 * scores / 2


# draw_pairs


@draw_pairs.mistake
def labels_uniform(n: int, w: Array, means: Array, v: Array, sigma: float, rng: Rng) -> tuple:
    """Every component is drawn equally often.

    The weights are the probabilities of the components.
    """
    return denoising.draw_pairs(n, np.ones(len(w)) / len(w), means, v, sigma, rng)


@draw_pairs.mistake
def variance_as_scale(n: int, w: Array, means: Array, v: Array, sigma: float, rng: Rng) -> tuple:
    """The variances are used as standard deviations.

    NumPy's `scale` is the square root of the variance.
    """
    return denoising.draw_pairs(n, w, means, v**2, sigma, rng)


@draw_pairs.mistake
def noise_squared(n: int, w: Array, means: Array, v: Array, sigma: float, rng: Rng) -> tuple:
    """The noise is scaled by σ².

    `sigma` is already its standard deviation.
    """
    return denoising.draw_pairs(n, w, means, v, sigma**2, rng)


@draw_pairs.mistake
def draws_averaged(n: int, w: Array, means: Array, v: Array, sigma: float, rng: Rng) -> tuple:
    """Each clean value is a weighted sum of one draw from every component.

    Such a sum is a single Gaussian. In a mixture, each value comes from one component.
    """
    x = rng.normal(means, np.sqrt(v), (n, len(w))) @ w
    return x, rng.normal(x, sigma)


@draw_pairs.mistake
def not_paired(n: int, w: Array, means: Array, v: Array, sigma: float, rng: Rng) -> tuple:
    """The noisy values are drawn separately from the clean ones.

    Each noisy value is the clean value at the same position, plus noise.
    """
    first, second = (denoising.draw_pairs(n, w, means, v, sigma, rng) for _ in range(2))
    return first.x, second.y


# window_mean


@window_mean.mistake
def noisy_values_averaged(x: Array, y: Array, points: Array, half_width: float) -> Array:
    """The noisy values are averaged, which only gives back the centre of the window.

    The noisy values choose the pairs, and the question is about their clean values.
    """
    return denoising.window_mean(y, y, points, half_width)


@window_mean.mistake
def window_on_clean_values(x: Array, y: Array, points: Array, half_width: float) -> Array:
    """The roles are swapped: this estimates E[y | x].

    The window is on the value that is observed.
    """
    return denoising.window_mean(y, x, points, half_width)


@window_mean.mistake
def window_halved(x: Array, y: Array, points: Array, half_width: float) -> Array:
    """The window is half as wide as it should be.

    It reaches `half_width` to each side of the point.
    """
    return denoising.window_mean(x, y, points, half_width / 2)


@window_mean.mistake
def one_sided(x: Array, y: Array, points: Array, half_width: float) -> Array:
    """The window has no lower edge.

    A distance is never negative.
    """
    return np.array([x[y - point < half_width].mean() for point in points])


@window_mean.mistake
def divided_by_all(x: Array, y: Array, points: Array, half_width: float) -> Array:
    """The sum over a window is divided by the number of all the pairs.

    A conditional mean counts only the pairs that meet the condition.
    """
    return (np.abs(y - points[:, None]) < half_width) @ x / len(x)
