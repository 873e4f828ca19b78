"""A small hidden Markov model's numbers, and the known mistakes in its two recursions."""

import numpy as np

from pgmlab.grading import Rng
from reference import hmm
from reference.arrays import Array, IntArray


def transition_transposed(
    initial: Array, transition: Array, emission: Array, obs: IntArray
) -> Array:
    """The transition matrix is transposed.

    Its row is the state that the chain leaves, and its column the state that it enters.
    """
    return hmm.forward(initial, transition.T, emission, obs)


def initial_left_out(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """The initial law is left out.

    α₁ is a joint probability: of the first state, and of the first symbol given that state.
    """
    return hmm.forward(np.ones_like(initial), transition, emission, obs)


def transition_first(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """A transition is made before the first observation.

    The initial law is the law of z₁ itself.
    """
    return hmm.forward(initial @ transition, transition, emission, obs)


def alpha_scaled(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """The forward variables are normalised at each step.

    The unscaled ones are asked for: they add up to the probability of the symbols so far.
    """
    alpha = hmm.forward(initial, transition, emission, obs)
    return alpha / alpha.sum(axis=1, keepdims=True)


def tenths(rng: Rng, size: int) -> Array:
    """A law whose entries are positive multiples of 0.1."""
    cuts = np.sort(rng.choice(np.arange(1, 10), size - 1, replace=False))
    return np.diff([0, *cuts, 10]) / 10


def columns_for_rows(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The transition matrix is transposed.

    Going backwards, the sum is over the state that the chain enters: along a row.
    """
    return hmm.backward(transition.T, emission, obs)[0]


def first_symbol_used(transition: Array, emission: Array, obs: IntArray) -> Array:
    """β₁ uses the first symbol.

    It is the probability of what comes after step 1.
    """
    return hmm.backward(transition, emission, np.roll(obs, 1))[0]
