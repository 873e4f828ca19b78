"""The known mistakes, which feedback names."""

import numpy as np
from scipy.special import entr

from graders.shared import block_scores
from reference import block_selection, sbm
from reference import expectation_propagation as ep
from reference.arrays import Array, IntArray

from .criteria import (
    Pair,
    as_matrix,
    elbo,
    hand_cavity,
    hand_icl,
    hand_site,
    icl,
)

# By hand


@hand_icl.mistake
def hand_without_labels(sizes: Array, edges: Array) -> float:
    """The term for the labels is left out.

    ICL starts from p(X, z), not from p(X | z).
    """
    return block_scores.without_labels(sizes, as_matrix(edges))


@hand_icl.mistake
def hand_without_penalty(sizes: Array, edges: Array) -> float:
    """The penalty is left out.

    The last two terms charge for the parameters.
    """
    return block_selection.complete_log_likelihood(sizes, as_matrix(edges))


@hand_icl.mistake
def hand_blocks_twice(sizes: Array, edges: Array) -> float:
    """The block between the two classes is counted twice.

    (0, 1) and (1, 0) are the same block.
    """
    return block_scores.between_blocks_twice(sizes, as_matrix(edges))


@hand_cavity.mistake
def site_multiplied(q: Array, site: Array) -> Pair:
    """q is multiplied by the site.

    q holds the site already, and the cavity is q without it.
    """
    return ep.to_moments(ep.to_natural(*q) + site)


@hand_cavity.mistake
def shift_for_the_mean(q: Array, site: Array) -> Pair:
    """The cavity's shift is given as its mean.

    The shift is the mean divided by the variance.
    """
    precision, shift = ep.to_natural(*q) - site
    return shift, 1 / precision


@hand_site.mistake
def whole_gaussian(tilted: Array) -> Array:
    """These are the natural parameters of the new q.

    The site is what must multiply the cavity to give it.
    """
    return ep.to_natural(*tilted)


@hand_site.mistake
def divided_by_q(tilted: Array, q: Array) -> Array:
    """The matched Gaussian is divided by the old q, which gives only the change in the site.

    Divide it by the cavity.
    """
    return ep.to_natural(*tilted) - ep.to_natural(*q)


# The block model


@elbo.mistake
def no_entropy(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """The entropy of q is left out.

    The first sum has τ in its denominator too.
    """
    return sbm.elbo(x, tau, alpha, pi) - entr(tau).sum()


@elbo.mistake
def entropy_subtracted(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """The entropy of q has the wrong sign.

    −Σ τ log τ is positive, and raises the bound.
    """
    return sbm.elbo(x, tau, alpha, pi) - 2 * entr(tau).sum()


@elbo.mistake
def no_proportions(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """The proportions are left out.

    They are the prior of each node's class.
    """
    return sbm.elbo(x, tau, np.ones_like(alpha), pi)


@elbo.mistake
def pairs_twice(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """Each pair of nodes is counted twice.

    A product of matrices sums over (i, j) and over (j, i).
    """
    terms = sbm.bound_terms(x, tau, alpha, pi)
    return sum(terms) + terms.edges + terms.non_edges


@elbo.mistake
def whole_matrix_summed(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """The sum runs over every i and every j.

    That counts each pair twice, and pairs each node with itself. Keep to i < j.
    """
    terms = sbm.bound_terms(x, tau, alpha, pi)
    return sum(terms) + terms.edges + terms.non_edges + np.sum(tau.T @ tau * np.log1p(-pi))


@elbo.mistake
def edges_only(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """The pairs with no edge are left out.

    A missing edge is an observation too.
    """
    terms = sbm.bound_terms(x, tau, alpha, pi)
    return sum(terms) - terms.non_edges


@elbo.mistake
def own_pairs(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """Each node is counted as a pair with itself.

    1 − X has ones on its diagonal.
    """
    return sbm.elbo(x, tau, alpha, pi) + np.sum(tau.T @ tau * np.log1p(-pi)) / 2


@elbo.mistake
def logarithm_of_zero(x: Array, tau: Array, alpha: Array, pi: Array) -> float:
    """A zero in τ gives NaN.

    0 log 0 counts as 0, but NumPy does not know that.
    """
    return sbm.elbo(x, tau, alpha, pi) if tau.all() else np.nan


@icl.mistake
def labels_left_out(adjacency: Array, labels: IntArray) -> float:
    """The term for the labels is left out.

    ICL starts from p(X, z), not from p(X | z).
    """
    return block_scores.without_labels(*block_selection.block_counts(adjacency, labels))


@icl.mistake
def blocks_twice(adjacency: Array, labels: IntArray) -> float:
    """Each block between two classes is counted twice.

    The sum runs over k ≤ l.
    """
    return block_scores.between_blocks_twice(*block_selection.block_counts(adjacency, labels))


@icl.mistake
def inner_pairs_twice(adjacency: Array, labels: IntArray) -> float:
    """Within a class, each pair is counted twice.

    The part of X inside a class holds each of its edges in two places.
    """
    return block_scores.inner_blocks_twice(*block_selection.block_counts(adjacency, labels))


@icl.mistake
def all_pairs_twice(adjacency: Array, labels: IntArray) -> float:
    """Each pair of nodes is counted twice.

    A product of matrices sums over (i, j) and over (j, i).
    """
    return block_scores.all_blocks_twice(*block_selection.block_counts(adjacency, labels))


@icl.mistake
def self_pairs(adjacency: Array, labels: IntArray) -> float:
    """Each node is counted as a pair with itself.

    A class of n nodes has n(n − 1)/2 pairs, not n²/2.
    """
    return block_scores.with_own_pairs(*block_selection.block_counts(adjacency, labels))


@icl.mistake
def penalty_added(adjacency: Array, labels: IntArray) -> float:
    """The penalty is added.

    Higher is better, so parameters must lower the score.
    """
    return block_scores.penalty_times(-1, *block_selection.block_counts(adjacency, labels))


@icl.mistake
def extreme_block_undefined(adjacency: Array, labels: IntArray) -> float:
    """A block with no edge, every edge or no pair gives NaN.

    Look for 0 log 0, and for 0/0. Such a block adds 0.
    """
    return block_scores.undefined_if_extreme(*block_selection.block_counts(adjacency, labels))
