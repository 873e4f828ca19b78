"""The known mistakes, which feedback names."""

import math
from typing import Any

import numpy as np

from reference import gaussian_hmm, hmm
from reference.arrays import Array
from reference.gaussian_hmm import Model

from .criteria import forward_backward, hmm_bic, m_step

# The E-step


@forward_backward.mistake
def transition_transposed(initial: Array, transition: Array, log_densities: Array) -> Any:
    """The transition matrix is transposed.

    Its row is the state that the chain leaves, and its column the state that it enters.
    """
    return hmm.forward_backward(initial, transition.T, log_densities)


@forward_backward.mistake
def move_before_first_step(initial: Array, transition: Array, log_densities: Array) -> Any:
    """The chain moves once before the first observation.

    `initial` is already the law of the first state.
    """
    return hmm.forward_backward(initial @ transition, transition, log_densities)


@forward_backward.mistake
def shifts_not_restored(initial: Array, transition: Array, log_densities: Array) -> Any:
    """The log-likelihood lacks the maxima that were taken out of the log-densities.

    They cancel in the posteriors, but not in p(x).
    """
    shifted = log_densities - log_densities.max(axis=1, keepdims=True)
    return hmm.forward_backward(initial, transition, shifted)


@forward_backward.mistake
def neighbours_independent(initial: Array, transition: Array, log_densities: Array) -> Any:
    """The moves are counted from products of γ at neighbouring steps.

    Given the series, a state and the next are not independent. Use ξ.
    """
    gamma, _, likelihood = hmm.forward_backward(initial, transition, log_densities)
    return gamma, gamma[:-1].T @ gamma[1:], likelihood


@forward_backward.mistake
def moves_normalised(initial: Array, transition: Array, log_densities: Array) -> Any:
    """The rows of `moves` are normalised.

    That is the M-step's work. The expected counts add up to T − 1.
    """
    gamma, moves, likelihood = hmm.forward_backward(initial, transition, log_densities)
    return gamma, hmm.normalise_rows(moves), likelihood


# The M-step


@m_step.mistake
def deviations_returned(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The last array holds standard deviations.

    The model is written with variances.
    """
    model = gaussian_hmm.m_step(x, gamma, moves, floor)
    return model._replace(variances=np.sqrt(model.variances))


@m_step.mistake
def squares_not_centred(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The variances are taken around the mean of the whole series.

    Each state has a mean of its own.
    """
    variances = np.maximum((x - x.mean()) ** 2 @ gamma / gamma.sum(axis=0), floor)
    return gaussian_hmm.m_step(x, gamma, moves, floor)._replace(variances=variances)


@m_step.mistake
def initial_averaged(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The initial law is the average of γ over time, as a mixture's weights are.

    Only the first state is drawn from it.
    """
    return gaussian_hmm.m_step(x, gamma, moves, floor)._replace(initial=gamma.mean(axis=0))


@m_step.mistake
def last_step_counted(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The moves are divided by the time spent in a state over all T steps.

    No move leaves the last step, so these rows add up to less than 1.
    """
    transition = moves / gamma.sum(axis=0)[:, None]
    return gaussian_hmm.m_step(x, gamma, moves, floor)._replace(transition=transition)


@m_step.mistake
def floor_added(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The floor is added to every variance.

    A variance that is above the floor stays as it is.
    """
    model = gaussian_hmm.m_step(x, gamma, moves, 0)
    return model._replace(variances=model.variances + floor)


@m_step.mistake
def floor_ignored(x: Array, gamma: Array, moves: Array, floor: float) -> Model:
    """The floor is not applied.

    A state that shrinks onto one point would make the likelihood infinite.
    """
    return gaussian_hmm.m_step(x, gamma, moves, 0)


# BIC


@hmm_bic.mistake
def initial_not_counted(log_likelihood: float, states: int, steps: int) -> float:
    """The initial law is not counted.

    It is fitted too.
    """
    return gaussian_hmm.bic(log_likelihood, states, steps) - (states - 1) * math.log(steps)


@hmm_bic.mistake
def every_entry_counted(log_likelihood: float, states: int, steps: int) -> float:
    """Every entry of the initial law and of the transition matrix is counted.

    The last entry of a law follows from the others.
    """
    return gaussian_hmm.bic(log_likelihood, states, steps) + (states + 1) * math.log(steps)


@hmm_bic.mistake
def counted_as_a_mixture(log_likelihood: float, states: int, steps: int) -> float:
    """The count is that of a mixture.

    Each row of the transition matrix is one more law to fit.
    """
    return -2 * log_likelihood + (3 * states - 1) * math.log(steps)


@hmm_bic.mistake
def variances_not_counted(log_likelihood: float, states: int, steps: int) -> float:
    """The count is short by one for each state.

    A state has a mean and a variance.
    """
    return gaussian_hmm.bic(log_likelihood, states, steps) - states * math.log(steps)
