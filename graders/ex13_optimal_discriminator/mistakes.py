"""The known mistakes, which feedback names."""

import numpy as np
from scipy.special import expit, rel_entr

from reference import gan
from reference.arrays import Array

from .criteria import (
    discriminator,
    game_value,
    gaussian,
    hand_d,
    hand_logit,
    hand_value,
    jensen_shannon,
    slope_and_intercept,
)

# By hand


@hand_logit.mistake
def ratio_upside_down(data_mean: int, gen_mean: int, variance: int) -> Array:
    """Both signs are flipped: this discriminator is high on the generator's samples.

    Check that yours is above ½ at the mean of the data.
    """
    return slope_and_intercept(gen_mean, data_mean, variance)


@hand_logit.mistake
def intercept_flipped(data_mean: int, gen_mean: int, variance: int) -> Array:
    """The slope is right, but the intercept has the wrong sign.

    Check that your discriminator is ½ where the two densities are equal.
    """
    return slope_and_intercept(data_mean, gen_mean, variance) * np.array([1, -1])


@hand_logit.mistake
def exponent_not_halved(data_mean: int, gen_mean: int, variance: int) -> Array:
    """Both numbers are twice too large.

    The exponent of a Gaussian density divides by twice the variance.
    """
    return slope_and_intercept(data_mean, gen_mean, variance / 2)


@hand_logit.mistake
def variance_squared(data_mean: int, gen_mean: int, variance: int) -> Array:
    """The variance is used as a standard deviation.

    The number that you were given is already squared.
    """
    return slope_and_intercept(data_mean, gen_mean, variance**2)


@hand_d.mistake
def probability_of_fake(x: int, hand_logit: Array) -> float:
    """This is the probability that the point comes from the generator.

    Check the sign inside the sigmoid: it rises with its argument.
    """
    return expit(-hand_logit[0] * x - hand_logit[1])


@hand_d.mistake
def ratio_given(x: int, hand_logit: Array) -> float:
    """This is the ratio of the two densities.

    The discriminator is a probability: the data's share of their sum.
    """
    return np.exp(hand_logit[0] * x + hand_logit[1])


@hand_value.mistake
def divergence_counted_once(js: float) -> float:
    """The divergence is counted once.

    The value has two terms, and the divergence holds only half of each.
    """
    return gan.optimal_value(js / 2)


@hand_value.mistake
def decimal_logarithm(js: float) -> float:
    """The logarithm is taken in base 10.

    All logarithms here are natural: the key is `ln` on most calculators.
    """
    return 2 * js - np.log10(4)


# optimal_discriminator


@discriminator.mistake
def laws_swapped(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """The two laws are swapped: this is the probability that a point is fake.

    The discriminator is high where the data are denser than the generator's samples.
    """
    return gan.optimal_discriminator(x, gen_m, gen_v, m, v)


@discriminator.mistake
def variance_as_deviation(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """The variances are used as standard deviations.

    SciPy's `scale`, for one, is the square root of the variance.
    """
    return gan.optimal_discriminator(x, m, v**2, gen_m, gen_v**2)


@discriminator.mistake
def normalisers_left_out(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """The constants in front of the two densities are left out.

    They cancel only when the variances are equal.
    """
    return expit((x - gen_m) ** 2 / (2 * gen_v) - (x - m) ** 2 / (2 * v))


@discriminator.mistake
def half_left_out(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """The factor ½ is missing from the exponent.

    Check the Gaussian density at the top of the notebook.
    """
    return gan.optimal_discriminator(x, m, v / 2, gen_m, gen_v / 2)


@discriminator.mistake
def equal_variances_assumed(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """The data's variance is used for both laws.

    With unequal variances the squares do not cancel, as they did by hand.
    """
    return gan.optimal_discriminator(x, m, v, gen_m, v)


@discriminator.mistake
def densities_underflow(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """Far from both means, the densities underflow to 0, and the result is 0/0.

    Only their ratio matters, and its logarithm is an ordinary number.
    """
    return gaussian(x, m, v) / (gaussian(x, m, v) + gaussian(x, gen_m, gen_v))


@discriminator.mistake
def underflow_hidden(x: Array, m: float, v: float, gen_m: float, gen_v: float) -> Array:
    """A small constant hides the underflow: every far point is called fake.

    Only the ratio of the densities matters, and its logarithm is an ordinary number.
    """
    return gaussian(x, m, v) / (gaussian(x, m, v) + gaussian(x, gen_m, gen_v) + 1e-300)


# game_value


@game_value.mistake
def roles_swapped(d: Array, p_data: Array, p_gen: Array, dx: float) -> float:
    """The two densities have changed places.

    The discriminator is paid for being high on the data, and low on the generator's samples.
    """
    return gan.game_value(d, p_gen, p_data, dx)


@game_value.mistake
def loss_returned(d: Array, p_data: Array, p_gen: Array, dx: float) -> float:
    """The sign is flipped: this is the discriminator's loss.

    The value averages logarithms of probabilities, so it is negative.
    """
    return -gan.game_value(d, p_data, p_gen, dx)


@game_value.mistake
def value_without_spacing(d: Array, p_data: Array, p_gen: Array, dx: float) -> float:
    """The spacing of the grid is left out.

    The arrays hold densities, not probabilities: each entry stands for an interval.
    """
    return gan.game_value(d, p_data, p_gen, 1)


@game_value.mistake
def discriminator_ignored(d: Array, p_data: Array, p_gen: Array, dx: float) -> float:
    """This is the value at the optimal discriminator, whatever `d` is.

    The identity with the Jensen–Shannon divergence holds for that one discriminator only.
    """
    return gan.optimal_value(gan.jensen_shannon(p_data, p_gen, dx))


@game_value.mistake
def terms_averaged(d: Array, p_data: Array, p_gen: Array, dx: float) -> float:
    """The result is half of the value.

    The two expectations are added, not averaged.
    """
    return gan.game_value(d, p_data, p_gen, dx) / 2


# jensen_shannon


@jensen_shannon.mistake
def distance_returned(p: Array, q: Array, dx: float) -> float:
    """This is the square root of the divergence.

    SciPy's `jensenshannon` returns a distance: read its documentation.
    """
    return np.sqrt(gan.jensen_shannon(p, q, dx))


@jensen_shannon.mistake
def in_bits(p: Array, q: Array, dx: float) -> float:
    """The divergence is in bits.

    All logarithms here are natural.
    """
    return gan.jensen_shannon(p, q, dx) / np.log(2)


@jensen_shannon.mistake
def halves_left_out(p: Array, q: Array, dx: float) -> float:
    """The result is twice the divergence.

    The two KL divergences are averaged, not added.
    """
    return 2 * gan.jensen_shannon(p, q, dx)


@jensen_shannon.mistake
def divergence_without_spacing(p: Array, q: Array, dx: float) -> float:
    """The spacing of the grid is left out.

    The arrays hold densities, not probabilities: each entry stands for an interval.
    """
    return gan.jensen_shannon(p, q, 1)


@jensen_shannon.mistake
def mixture_not_halved(p: Array, q: Array, dx: float) -> float:
    """Each density is compared with the sum of the two, which is not a density.

    The mixture in the middle must integrate to 1.
    """
    return (rel_entr(p, p + q) + rel_entr(q, p + q)).sum() * dx / 2


@jensen_shannon.mistake
def zero_times_log_zero(p: Array, q: Array, dx: float) -> float:
    """Where a density is zero, 0 log 0 comes out as NaN.

    Its limit is 0: such points add nothing to that density's integral.
    """
    return (p * np.log(2 * p / (p + q)) + q * np.log(2 * q / (p + q))).sum() * dx / 2
