"""The known mistakes, which feedback names."""

import numpy as np
from scipy.special import expit, logit

from pgmlab.grading import (
    Rng,
)
from reference import causal_simulation, policy_learning
from reference.arrays import Array
from reference.policy_learning import Tree

from .criteria import best_tree, draw_study, propensities

# propensities


@propensities.mistake
def intercept_from_the_share(index: Array, strength: float, share: float) -> Array:
    """The intercept is the log-odds of the share.

    That gives the right mean only at strength 0. Solve for it.
    """
    return expit(logit(share) + strength * index)


@propensities.mistake
def mean_log_odds_matched(index: Array, strength: float, share: float) -> Array:
    """The unit with the mean index gets the share as its propensity.

    The logistic function is not linear, so that is not the mean propensity.
    """
    return expit(logit(share) + strength * (index - index.mean()))


@propensities.mistake
def probabilities_rescaled(index: Array, strength: float, share: float) -> Array:
    """The probabilities are multiplied by a constant, to give them the right mean.

    They are then no longer logistic, and can exceed 1. Shift the log-odds instead.
    """
    return share * expit(strength * index) / expit(strength * index).mean()


@propensities.mistake
def index_standardised(index: Array, strength: float, share: float) -> Array:
    """The index is divided by its standard deviation.

    Use it as it is: its scale is the caller's choice.
    """
    return causal_simulation.propensities(index / index.std(), strength, share)


@propensities.mistake
def sign_reversed(index: Array, strength: float, share: float) -> Array:
    """The propensity falls as the index grows.

    Check the sign inside the exponential.
    """
    return causal_simulation.propensities(-index, strength, share)


# draw_study


@draw_study.mistake
def likelier_arm(e: Array, baseline: Array, effect: Array, sd: float, rng: Rng) -> tuple:
    """Each unit is put in its likelier arm.

    That leaves no overlap at all. Draw the treatment.
    """
    return causal_simulation.draw_study(e.round(), baseline, effect, sd, rng)


@draw_study.mistake
def comparison_reversed(e: Array, baseline: Array, effect: Array, sd: float, rng: Rng) -> tuple:
    """Units are treated with probability 1 − e.

    A uniform number falls below e with probability e.
    """
    return causal_simulation.draw_study(1 - e, baseline, effect, sd, rng)


@draw_study.mistake
def deviation_squared(e: Array, baseline: Array, effect: Array, sd: float, rng: Rng) -> tuple:
    """The variance of the noise is used as its standard deviation.

    NumPy's `scale` is the standard deviation.
    """
    return causal_simulation.draw_study(e, baseline, effect, sd**2, rng)


@draw_study.mistake
def effect_for_everyone(e: Array, baseline: Array, effect: Array, sd: float, rng: Rng) -> tuple:
    """The controls get the effect too.

    A control shows its untreated outcome.
    """
    return causal_simulation.draw_study(e, baseline + effect, 0 * effect, sd, rng)


@draw_study.mistake
def no_noise(e: Array, baseline: Array, effect: Array, sd: float, rng: Rng) -> tuple:
    """The outcomes have no noise.

    Each unit needs a Gaussian draw of its own.
    """
    return causal_simulation.draw_study(e, baseline, effect, 0, rng)


# best_tree


@best_tree.mistake
def greedy_root(x: Array, scores: Array, cuts: Array) -> Tree:
    """The root is the best single split, and the children are fitted under it.

    A split that is useless alone can be the best root. Judge each root with its best children.
    """
    totals = policy_learning.leaf_totals(x, scores, cuts)
    root = np.maximum(totals.sum(axis=1), 0).sum(axis=0)[:, 0].argmax()
    children = np.maximum(totals, 0).sum(axis=1)[:, root].argmax(axis=1)
    return policy_learning.tree_from(root, children, totals, cuts)


@best_tree.mistake
def one_split_for_both_children(x: Array, scores: Array, cuts: Array) -> Tree:
    """Both children of the root use the same split.

    Each child has its own feature and its own threshold.
    """
    totals = policy_learning.leaf_totals(x, scores, cuts)
    root, child = divmod(int(np.maximum(totals, 0).sum(axis=(0, 1)).argmax()), cuts.size)
    return policy_learning.tree_from(root, np.array([child, child]), totals, cuts)


@best_tree.mistake
def root_feature_not_used_again(x: Array, scores: Array, cuts: Array) -> Tree:
    """The children never split on the root's feature.

    Two splits on one feature pick out an interval, which may be the best policy.
    """
    totals = policy_learning.leaf_totals(x, scores, cuts)
    feature = np.arange(cuts.size) // cuts.shape[1]
    gains = np.maximum(totals, 0).sum(axis=1) * (feature[:, None] != feature)
    root = gains.max(axis=2).sum(axis=0).argmax()
    return policy_learning.tree_from(root, gains[:, root].argmax(axis=1), totals, cuts)


@best_tree.mistake
def on_the_cut_goes_right(x: Array, scores: Array, cuts: Array) -> Tree:
    """The search sends a unit that is on a cut to the right.

    It goes right only when x > threshold.
    """
    return policy_learning.best_tree(x + 1e-9, scores, cuts)


@best_tree.mistake
def actions_reversed(x: Array, scores: Array, cuts: Array) -> Tree:
    """The tree treats exactly the units that the best one leaves alone.

    Higher is better, and the action 1 means "treat".
    """
    return policy_learning.best_tree(x, -scores, cuts)
