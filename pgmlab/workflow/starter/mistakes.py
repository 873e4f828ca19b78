"""Wrong answers that feedback names. Each docstring says what is wrong, then gives a hint."""

import numpy as np

from .criteria import hand_mean, weighted_mean


@hand_mean.mistake
@weighted_mean.mistake
def weights_ignored(values: np.ndarray, weights: np.ndarray) -> float:
    """This is the plain mean.

    A value with twice the weight should count twice as much.
    """
    return values.mean()


@hand_mean.mistake
@weighted_mean.mistake
def divided_by_the_count(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted sum is divided by the number of values.

    Doubling every weight should leave the mean as it is.
    """
    return (values * weights).mean()
