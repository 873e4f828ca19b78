"""The known mistakes, which feedback names."""

import numpy as np

from reference.arrays import Array

from .criteria import (
    hand_contrast,
    hand_objective,
    hand_variance,
)

# By hand


@hand_contrast.mistake
def contrast_reversed(data: Array, ends: Array) -> float:
    """The sign is reversed.

    This is a loss: the data's energy enters with a plus.
    """
    return float(np.mean(ends**2 - data**2) / 2)


@hand_contrast.mistake
def contrast_not_differentiated(theta: float, data: Array, ends: Array) -> float:
    """This is the loss itself.

    Differentiate it in θ.
    """
    return float(theta * np.mean(data**2 - ends**2) / 2)


@hand_contrast.mistake
def contrast_summed(data: Array, ends: Array) -> float:
    """The terms are summed.

    Both phases are means.
    """
    return float(np.sum(data**2 - ends**2) / 2)


@hand_objective.mistake
def objective_from_the_energy(theta: float, data: Array) -> float:
    """The derivative of the score has the wrong sign.

    The score is minus the slope of the energy.
    """
    return float(theta**2 * np.mean(data**2) / 2 + theta)


@hand_objective.mistake
def objective_without_half(theta: float, data: Array) -> float:
    """The squared score lacks its factor ½.

    Check the definition of the loss.
    """
    return float(theta**2 * np.mean(data**2) - theta)


@hand_variance.mistake
def variances_added(betas: Array) -> float:
    """The two variances are simply added.

    The second step shrinks the noise of the first.
    """
    return float(betas.sum())


@hand_variance.mistake
def shrinkage_not_squared(betas: Array) -> float:
    """The first variance is multiplied by √(1 − β_2).

    Scaling a variable scales its variance by the square.
    """
    return float(np.sqrt(1 - betas[1]) * betas[0] + betas[1])


@hand_variance.mistake
def deviation_for_variance(betas: Array) -> float:
    """This is the standard deviation.

    The question asks for the variance.
    """
    return float(np.sqrt(1 - np.prod(1 - betas)))
