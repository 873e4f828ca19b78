"""Double robustness and the value of a policy."""

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import causal
from reference.arrays import Array, IntArray

grader = Grader(__file__)


# By hand


def most_but_not_all_benefit(intercept: float, slope: float, mean: float, variance: float) -> bool:
    centre, spread = intercept + slope * mean, abs(slope) * np.sqrt(variance)
    return 0 < centre <= 3 and spread <= 5 and 0.2 < centre / spread < 1.4 and centre != spread


@grader.problems(well_posed=most_but_not_all_benefit)
def linear_effect(rng: Rng) -> Problem:
    return {
        "intercept": rng.choice([-4, -3, -2, -1, 1, 2, 3, 4, 5]),
        "slope": rng.choice([-3, -2.5, -2, -1.5, -0.5, 0.5, 1.5, 2, 2.5, 3]),
        "mean": rng.choice([-3, -2, -1, 1, 2, 3]),
        "variance": rng.choice([0.25, 0.64, 1.44, 2.25, 4, 9]),
    }


@grader.by_hand(decimals=3)
def hand_effect(intercept: float, slope: float, mean: float, variance: float) -> Array:
    """By hand: the mean and the standard deviation of the effect."""
    return np.array([intercept + slope * mean, abs(slope) * np.sqrt(variance)])


def law_of(hand_effect: Array) -> tuple[float, float]:
    """A negative slope may have left its sign on the student's standard deviation."""
    return hand_effect[0], abs(hand_effect[1])


@grader.by_hand(decimals=3)
def hand_harmed(hand_effect: Array) -> float:
    """By hand: the share of units that the treatment harms."""
    return causal.share_harmed(*law_of(hand_effect))


def tail_term(hand_effect: Array) -> float:
    """sd φ(mean / sd): the part of the gain that does not use the share harmed."""
    mean, sd = law_of(hand_effect)
    return causal.gain_from_targeting(mean, sd) + mean * causal.share_harmed(mean, sd)


@grader.by_hand(decimals=3, within=0.008)  # φ and Φ, each read to 3 decimals, are scaled up
def hand_gain(hand_effect: Array, hand_harmed: float) -> float:
    """By hand: the gain of the best policy over treating everyone."""
    return tail_term(hand_effect) - hand_effect[0] * hand_harmed


# aipw_scores

# A score is a sum of terms that may cancel, and float32 leaves their rounding behind.
aipw_scores = grader.function("aipw_scores", causal.aipw_scores, Close(atol=1e-4))


def study(rng: Rng, w: IntArray, propensity: Array) -> tuple[Array, IntArray, Array, Array, Array]:
    """Poor outcome models and a baseline away from 0: good ones hide mistakes in the correction."""
    mu0, mu1 = rng.normal(2, 2, len(w)), rng.normal(3, 3, len(w))
    return rng.normal(1 + 3 * w, 3), w, propensity, mu0, mu1


@aipw_scores.cases()
def unit_scores(rng: Rng) -> Cases:
    """`aipw_scores` returns the right score for every unit."""
    for controls, treated in [(1, 2), (5, 2), (9, 21), (400, 150), (0, 3), (2, 0)]:
        w = rng.permutation([0] * controls + [1] * treated)
        yield study(rng, w, rng.uniform(0.1, 0.9, len(w)))


@aipw_scores.cases(edge=True, close=Close(rtol=5e-3, atol=1e-3))  # 1 − e loses digits in float32
def extreme_propensities(rng: Rng) -> Cases:
    """`aipw_scores` uses propensities near 0 and 1 as they are."""
    yield study(rng, np.array([1, 0]), np.abs([0, 1] - rng.uniform(0.002, 0.008, 2)))
    small = np.array([5e-4, 4e-3, 0.03, 0.3]) * rng.uniform(0.8, 1.2, 4)
    yield study(rng, np.repeat([0, 1], 8), np.tile([*small, *(1 - small)], 2))


# policy_gain

policy_gain = grader.function("policy_gain", causal.policy_gain, Close(atol=1e-5))


@policy_gain.cases()
def gain_of_a_policy(rng: Rng) -> Cases:
    """`policy_gain` is right for two policies that disagree in both directions."""
    decisions = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    for counts in [(1, 2, 1, 1), (4, 2, 6, 3), (90, 170, 40, 110)]:
        policy, baseline = rng.permutation(np.repeat(decisions, counts, axis=0)).T.copy()
        scores = rng.normal(1, 4, len(policy))
        yield scores, policy, baseline
        yield scores, baseline, policy  # so that one of the two gains is negative
    # Real scores have heavy tails, and the mean must take them whole.
    yield scores * 10 ** rng.uniform(0, 2, len(scores)), policy, baseline


@policy_gain.cases(edge=True)
def constant_and_equal_policies(rng: Rng) -> Cases:
    """`policy_gain` is right when a policy treats everyone or nobody, or equals the baseline."""
    some, nobody, everyone = rng.permutation([0, 0, 1, 1, 1]), np.zeros(5, int), np.ones(5, int)
    for policy, baseline in [
        (some, everyone),
        (some, nobody),
        (nobody, some),
        (everyone, some),
        (everyone, nobody),
        (some, some.copy()),
    ]:
        yield rng.normal(1, 4, 5), policy, baseline


# The proof

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"E": "", "B": "", "G": "", "A": "EBG", "D": "A"},
    distractors={
        "C": "The policy and the effect both depend on X. A good policy treats where the effect "
        "is high, and gains more than that product.",
        "F": "The units whose treatment agreed with the policy are not a random sample: the "
        "treatment depends on X.",
    },
)
