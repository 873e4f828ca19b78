"""The known mistakes of `lab05_exact_inference` on hidden Markov models."""

from typing import Any

import numpy as np

from reference import hmm
from reference.arrays import Array, IntArray

from .criteria import pair_posteriors, reestimate, reestimated, viterbi


@viterbi.mistake
def transition_transposed(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """The transition matrix is transposed.

    Its row is the state that the chain leaves, and its column the state that it enters.
    """
    return hmm.viterbi(initial, transition.T, emission, obs).states


@viterbi.mistake
def no_backtracking(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """Each state is the one with the largest δ at its step.

    That ignores the later symbols. Go back from the end, along the choices that led there.
    """
    return hmm.log_best_joints(initial, transition, emission, obs).argmax(axis=1)


@viterbi.mistake
def initial_ignored(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """The initial law is left out.

    It weighs the first state of every path.
    """
    return hmm.viterbi(np.ones_like(initial), transition, emission, obs).states


@viterbi.mistake
def path_reversed(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """The path runs from the last step to the first.

    Backtracking finds the states in that order. Turn them round.
    """
    return hmm.viterbi(initial, transition, emission, obs).states[::-1]


@viterbi.mistake
def without_logarithms(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """δ underflows to 0, after which every state looks as good as any other.

    Add logarithms instead of multiplying probabilities.
    """
    delta = [initial * emission[:, obs[0]]]
    for symbol in obs[1:]:
        delta.append((delta[-1][:, None] * transition).max(axis=0) * emission[:, symbol])
    states = [delta[-1].argmax()]
    for row in delta[-2::-1]:
        states.append((row * transition[:, states[-1]]).argmax())
    return states[::-1]


@viterbi.mistake
def zeros_floored(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """A probability of 0 counts as a small positive one, so the path can be impossible.

    Enough good steps outweigh any floor. Let the logarithm of 0 be −∞.
    """
    initial, transition, emission = (np.maximum(t, 1e-6) for t in (initial, transition, emission))
    return hmm.viterbi(initial, transition, emission, obs).states


@viterbi.mistake
def symbols_lag(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """Each step after the first uses the symbol of the step before.

    The state that a step enters emits that step's own symbol.
    """
    return hmm.viterbi(initial, transition, emission, np.r_[obs[0], obs[:-1]]).states


@viterbi.mistake
def first_symbol_ignored(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """The first symbol is left out.

    The first state emits too.
    """
    silent = np.column_stack([emission, np.ones(len(initial))])
    return hmm.viterbi(initial, transition, silent, np.r_[emission.shape[1], obs[1:]]).states


@viterbi.mistake
def greedy(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Any:
    """Each state is the best successor of the one just chosen.

    A choice that looks best now can be a poor start. Keep a best path into every state.
    """
    states = [np.argmax(initial * emission[:, obs[0]])]
    for symbol in obs[1:]:
        states.append(np.argmax(transition[states[-1]] * emission[:, symbol]))
    return states


@pair_posteriors.mistake
def earlier_symbol(transition: Array, emission: Array, obs: IntArray, *both: Array) -> Array:
    """The emission is that of x_t, not of x_t+1.

    α_t holds x_t already. The one symbol that neither α_t nor β_t+1 holds is the next.
    """
    return hmm.pair_posteriors(transition, emission, np.roll(obs, 1), *both)


@pair_posteriors.mistake
def emission_left_out(transition: Array, emission: Array, obs: IntArray, *both: Array) -> Array:
    """The emission is left out.

    Neither α_t nor β_t+1 accounts for x_t+1.
    """
    return hmm.pair_posteriors(transition, np.ones_like(emission), obs, *both)


@pair_posteriors.mistake
def pairs_transposed(transition: Array, emission: Array, obs: IntArray, *both: Array) -> Array:
    """The two states have changed places.

    `xi[t, j, k]` has the earlier state first, as `transition[j, k]` does.
    """
    return hmm.pair_posteriors(transition, emission, obs, *both).swapaxes(1, 2)


@pair_posteriors.mistake
def each_row_normalised(transition: Array, emission: Array, obs: IntArray, *both: Array) -> Array:
    """Each row adds up to 1: this is the law of the next state given the present one.

    A joint law adds up to 1 over both of its axes together.
    """
    return hmm.normalise_rows(hmm.pair_posteriors(transition, emission, obs, *both))


@pair_posteriors.mistake
def taken_as_unscaled(
    transition: Array, emission: Array, obs: IntArray, alpha: Array, beta: Array
) -> Array:
    """Every step is divided by the sum of the last row of α.

    That is p(x) only for unscaled variables. Here each step needs its own normaliser.
    """
    ahead = emission.T[obs[1:]] * beta[1:]
    return alpha[:-1, :, None] * transition * ahead[:, None, :] / alpha[-1].sum()


@pair_posteriors.mistake
def normalised_over_all_steps(
    transition: Array, emission: Array, obs: IntArray, alpha: Array, beta: Array
) -> Array:
    """All the steps together add up to 1.

    A sum with no axis runs over time too. Each step has a joint law of its own.
    """
    joint = taken_as_unscaled(transition, emission, obs, alpha, beta)
    return joint / joint.sum()


@pair_posteriors.mistake
def earlier_beta(
    transition: Array, emission: Array, obs: IntArray, alpha: Array, beta: Array
) -> Array:
    """β is taken at step t.

    It belongs to the later of the two states.
    """
    return hmm.pair_posteriors(transition, emission, obs, alpha, np.roll(beta, 1, axis=0))


@reestimate.mistake
def initial_averaged(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """The initial law is the average of γ over time, as a mixture's weights are.

    Only the first state is drawn from it.
    """
    return gamma.mean(axis=0), *reestimated(gamma, xi, obs, symbols)[1:]


@reestimate.mistake
def last_step_counted(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """The moves are divided by the time spent in a state over all T steps.

    No move leaves the last step, so these rows add up to less than 1.
    """
    initial, _, emission = reestimated(gamma, xi, obs, symbols)
    return initial, xi.sum(axis=0) / gamma.sum(axis=0)[:, None], emission


@reestimate.mistake
def divided_along_columns(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """The total of row k of the moves divides column k.

    An array of shape (K,) is broadcast along the last axis. Give the totals the shape (K, 1).
    """
    initial, _, emission = reestimated(gamma, xi, obs, symbols)
    return initial, xi.sum(axis=0) / xi.sum(axis=(0, 2)), emission


@reestimate.mistake
def last_symbol_dropped(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """The emissions leave out the last step.

    There are T − 1 moves, but T symbols.
    """
    return reestimated(gamma[:-1], xi, obs[:-1], symbols)


@reestimate.mistake
def recurring_symbols_overwritten(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """A symbol that recurs is counted only at its last step.

    `counts[obs] += ...` adds once for each distinct index. Use a loop, or `np.add.at`.
    """
    emitted = np.zeros((symbols, gamma.shape[1]))
    emitted[obs] += gamma
    return *reestimated(gamma, xi, obs, symbols)[:2], hmm.normalise_rows(emitted.T)


@reestimate.mistake
def symbols_read_from_the_data(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> Any:
    """The emission table ends at the largest symbol that was seen.

    It has a column for each of the `symbols` symbols.
    """
    return reestimated(gamma, xi, obs, obs.max() + 1)
