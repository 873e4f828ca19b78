"""The known mistakes, which feedback names."""

import itertools

import numpy as np
from scipy.special import softmax

from graders.shared import hmm_by_hand
from reference import graphs, hmm, sbm
from reference.arrays import Array, IntArray

from .criteria import (
    block_model,
    hand_alpha,
    hand_beta,
    hand_delta,
    hand_likelihood,
    hand_path,
    hand_posterior,
    mean_field_update,
    moral_edges,
)

# Question 2: the hidden Markov model

for slip in (
    hmm_by_hand.transition_transposed,
    hmm_by_hand.initial_left_out,
    hmm_by_hand.transition_first,
    hmm_by_hand.alpha_scaled,
):
    hand_alpha.mistake(slip)


@hand_likelihood.mistake
def largest_for_sum(hand_alpha: Array) -> float:
    """Only the likelier last state is counted.

    p(x) sums over the last state.
    """
    return hand_alpha[-1].max()


hand_beta.mistake(hmm_by_hand.columns_for_rows)
hand_beta.mistake(hmm_by_hand.first_symbol_used)


@hand_beta.mistake
def symbols_in_forward_order(transition: Array, emission: Array, obs: IntArray) -> Array:
    """The second and third symbols are swapped.

    The backward pass meets the last symbol first.
    """
    return hmm.backward(transition, emission, obs[[0, 2, 1]])[0]


@hand_posterior.mistake
def future_ignored(hand_alpha: Array) -> Array:
    """This is the law of z₁ given the first symbol only.

    The later symbols are evidence too, and β₁ carries it.
    """
    return hand_alpha[0] / hand_alpha[0].sum()


@hand_delta.mistake
def summed_over_paths(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """These are the forward variables.

    Viterbi keeps the best way into each state, where the forward pass adds them all.
    """
    return hmm.forward(initial, transition, emission, obs)


@hand_delta.mistake
def best_transposed(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """The transition matrix is transposed.

    Its row is the state that the chain leaves, and its column the state that it enters.
    """
    return np.exp(hmm.log_best_joints(initial, transition.T, emission, obs))


@hand_path.mistake
def best_state_at_each_step(
    initial: Array, transition: Array, emission: Array, obs: IntArray
) -> IntArray:
    """This is the most probable state at each step, taken one step at a time.

    Start from the best last state, and go back along the choices that led to it.
    """
    alpha = hmm.forward(initial, transition, emission, obs)
    return hmm.posterior(alpha, hmm.backward(transition, emission, obs)).argmax(axis=1)


# Question 4: the block model


@moral_edges.mistake
def parents_not_married(n: int) -> list:
    """The arrowheads are dropped, but nothing is added.

    Each factor of the model must sit on a clique.
    """
    return list(block_model(n).edges)


@moral_edges.mistake
def arrows_dropped(n: int) -> list:
    """The edges of the directed graph are gone.

    Moralising adds edges and removes none.
    """
    return [(f"z{i}", f"z{j}") for i, j in itertools.combinations(range(n), 2)]


@moral_edges.mistake
def children_married(n: int) -> list:
    """Nodes that share a parent are joined.

    Check which way the arrows point, and whom moralising joins.
    """
    return list(graphs.moral_graph(block_model(n).reverse()).edges)


@moral_edges.mistake
def only_neighbours_married(n: int) -> list:
    """Only consecutive labels are joined.

    Every pair of nodes has its variable, whether the network links them or not.
    """
    return [*block_model(n).edges, *((f"z{i}", f"z{i + 1}") for i in range(n - 1))]


@mean_field_update.mistake
def non_edges_left_out(
    i: int, adjacency: Array, tau: Array, proportions: Array, connections: Array
) -> Array:
    """The pairs that are not linked are left out.

    A missing link is an observation too.
    """
    return softmax(np.log(proportions) + np.log(connections) @ (adjacency[i] @ tau))


@mean_field_update.mistake
def prior_left_out(
    i: int, adjacency: Array, tau: Array, proportions: Array, connections: Array
) -> Array:
    """The class proportions are left out.

    The label's own prior is one of the factors that hold it.
    """
    return sbm.node_update(i, adjacency, tau, np.ones_like(proportions), connections)


@mean_field_update.mistake
def node_paired_with_itself(
    i: int, adjacency: Array, tau: Array, proportions: Array, connections: Array
) -> Array:
    """The node is counted as not linked to itself.

    The model has no variable for the pair (i, i).
    """
    right = sbm.node_update(i, adjacency, tau, proportions, connections)
    return softmax(np.log(right) + np.log1p(-connections) @ tau[i])


@mean_field_update.mistake
def stray_half(
    i: int, adjacency: Array, tau: Array, proportions: Array, connections: Array
) -> Array:
    """The terms of the pairs are halved.

    In a sum over ordered pairs, node i appears twice, which cancels the ½.
    """
    return softmax(
        np.log(proportions * sbm.node_update(i, adjacency, tau, proportions, connections)) / 2
    )


@mean_field_update.mistake
def log_of_the_average(
    i: int, adjacency: Array, tau: Array, proportions: Array, connections: Array
) -> Array:
    """The probability of each pair is averaged over the other label.

    Mean field averages its logarithm.
    """
    linked = tau @ connections
    each_pair = np.where(adjacency[i, :, None] == 1, linked, 1 - linked)
    return softmax(np.log(proportions) + np.log(np.delete(each_pair, i, axis=0)).sum(axis=0))
