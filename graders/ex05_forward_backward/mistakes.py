"""The known mistakes, which feedback names."""

import numpy as np

from graders.shared.hmm_by_hand import (
    alpha_scaled,
    columns_for_rows,
    first_symbol_used,
    initial_left_out,
    transition_first,
    transition_transposed,
)
from reference import hmm
from reference.arrays import Array, IntArray

from .criteria import (
    backward,
    forward,
    hand_alpha,
    hand_beta,
    hand_likelihood,
    hand_posterior,
    log_likelihood,
    posterior,
)

# forward

forward.mistake(transition_transposed)


forward.mistake(initial_left_out)


@forward.mistake
def uniform_start(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """Every first state is taken to be equally likely.

    Use the initial law that you are given.
    """
    return hmm.forward(np.ones_like(initial) / len(initial), transition, emission, obs)


forward.mistake(transition_first)


forward.mistake(alpha_scaled)


@forward.mistake
def symbol_lags(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """Each step uses the symbol of the step before.

    The state that the chain has just entered emits the symbol of that same step.
    """
    return hmm.forward(initial, transition, emission, np.concatenate([obs[:1], obs[:-1]]))


# backward


@backward.mistake
def summed_over_origins(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The transition matrix is transposed.

    Going backwards, the sum is over the state that the chain enters: along a row.
    """
    return hmm.backward(transition.T, emission, obs)


@backward.mistake
def present_symbol(transition: Array, emission: Array, obs: IntArray) -> Array:
    """β at step t uses the symbol of step t.

    It is the probability of what comes after t, so its first symbol is that of step t + 1.
    """
    return hmm.backward(transition, emission, np.roll(obs, 1))


@backward.mistake
def emitted_by_origin(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The next symbol is emitted by the present state.

    The next state emits it, so its probability belongs inside the sum.
    """
    beta = [np.ones(len(transition))]
    for symbol in obs[:0:-1]:
        beta.append(emission[:, symbol] * (transition @ beta[-1]))
    return np.array(beta[::-1])


@backward.mistake
def rows_reversed(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The rows are in reverse order.

    The last step is worked out first, but it belongs in the last row.
    """
    return hmm.backward(transition, emission, obs)[::-1]


@backward.mistake
def beta_scaled(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The backward variables are normalised at each step.

    The unscaled ones are asked for. They are no law over the states, and need not add up to 1.
    """
    beta = hmm.backward(transition, emission, obs)
    return beta / beta.sum(axis=1, keepdims=True)


@backward.mistake
def last_row_uniform(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The recursion starts from 1/K.

    After the last step nothing is left to observe, and that is certain in every state.
    """
    return hmm.backward(transition, emission, obs) / len(transition)


# posterior


@posterior.mistake
def filtering(alpha: Array, beta: Array) -> Array:
    """This is the law of each state given the symbols up to it only.

    The later symbols are evidence too, and β carries it.
    """
    return alpha / alpha.sum(axis=1, keepdims=True)


@posterior.mistake
def not_normalised(alpha: Array, beta: Array) -> Array:
    """This is the joint probability of the state and the sequence.

    A posterior adds up to 1 over the states.
    """
    return alpha * beta


@posterior.mistake
def normalised_over_time(alpha: Array, beta: Array) -> Array:
    """The columns are normalised instead of the rows.

    Each step has its own law over the states.
    """
    return alpha * beta / (alpha * beta).sum(axis=0)


@posterior.mistake
def normalised_as_a_whole(alpha: Array, beta: Array) -> Array:
    """The whole table adds up to 1, instead of each row.

    Each step has its own law over the states.
    """
    return alpha * beta / (alpha * beta).sum()


@posterior.mistake
def divided_by_prefix(alpha: Array, beta: Array) -> Array:
    """Each row is divided by the probability of the symbols so far.

    The condition is the whole sequence, at every step.
    """
    return alpha * beta / alpha.sum(axis=1, keepdims=True)


# log_likelihood


@log_likelihood.mistake
def underflows(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """p(x) underflows to 0 before its logarithm is taken.

    Keep the variables in range at every step: rescale them, or work with their logarithms.
    """
    return np.log(hmm.forward(initial, transition, emission, obs)[-1].sum())


@log_likelihood.mistake
def first_step_dropped(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """The probability of the first symbol is left out.

    Whatever you divide by at the first step counts too.
    """
    first = hmm.log_likelihood(initial, transition, emission, obs[:1])
    return hmm.log_likelihood(initial, transition, emission, obs) - first


@log_likelihood.mistake
def sign_flipped(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """The sign is wrong.

    The logarithm of a probability is never positive.
    """
    return -hmm.log_likelihood(initial, transition, emission, obs)


@log_likelihood.mistake
def best_path_only(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """Only the most probable path is counted.

    p(x) is a sum over all paths. A maximum does not stand in for the logarithm of a sum.
    """
    return hmm.viterbi(initial, transition, emission, obs).log_joint


@log_likelihood.mistake
def chain_transposed(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """The transition matrix is transposed.

    Its row is the state that the chain leaves, and its column the state that it enters.
    """
    return hmm.log_likelihood(initial, transition.T, emission, obs)


@log_likelihood.mistake
def moves_too_early(initial: Array, transition: Array, emission: Array, obs: IntArray) -> float:
    """A transition is made before the first observation.

    The initial law is the law of z₁ itself.
    """
    return hmm.log_likelihood(initial @ transition, transition, emission, obs)


# By hand

for slip in (
    transition_transposed,
    initial_left_out,
    uniform_start,
    transition_first,
    alpha_scaled,
):
    hand_alpha.mistake(slip)


@hand_likelihood.mistake
def every_step_added(hand_alpha: Array) -> float:
    """The forward variables of both steps are added up.

    Those of the last step already account for the whole sequence.
    """
    return hand_alpha.sum()


@hand_likelihood.mistake
def steps_multiplied(hand_alpha: Array) -> float:
    """The totals of the two steps are multiplied.

    That is right for rescaled variables. The unscaled α₂ already accounts for the first symbol.
    """
    return hand_alpha.sum(axis=1).prod()


hand_beta.mistake(columns_for_rows)


hand_beta.mistake(first_symbol_used)


@hand_posterior.mistake
def future_ignored(hand_alpha: Array) -> Array:
    """This is the law of z₁ given the first symbol only.

    The second symbol is evidence too, and β₁ carries it.
    """
    return hand_alpha[0] / hand_alpha[0].sum()


@hand_posterior.mistake
def joint_given(hand_alpha: Array, hand_beta: Array) -> Array:
    """This is the joint probability of z₁ and the sequence.

    A posterior adds up to 1.
    """
    return hand_alpha[0] * hand_beta
