"""Forward–backward in a hidden Markov model."""

import numpy as np

from graders.shared.hmm_by_hand import (
    tenths,
)
from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import hmm
from reference.arrays import Array, IntArray

grader = Grader(__file__)
RELATIVELY = Close(rtol=2e-4, atol=0)  # the variables shrink geometrically
LIBRARIES = ["hmmlearn", "pgmpy"]
Model = tuple[Array, Array, Array, IntArray]


def random_model(rng: Rng, states: int, symbols: int, steps: int) -> Model:
    def laws(count: int, size: int) -> Array:
        return 0.9 * rng.dirichlet(np.ones(size), count) + 0.1 / size

    # No symbol follows itself at first, so an index that is off by one always shows.
    obs = np.concatenate([rng.permutation(symbols), rng.integers(symbols, size=steps)])[:steps]
    return laws(1, states)[0], laws(states, states), laws(states, symbols), obs


def short_models(rng: Rng) -> list[Model]:
    sizes = [(2, 4, 3), (3, 4, 2), (4, 2, 7), (3, 5, 24)]
    return [random_model(rng, *size) for size in sizes]


# forward

forward = grader.function("forward", hmm.forward, RELATIVELY, forbid=LIBRARIES)


@forward.cases()
def forward_variables(rng: Rng) -> Cases:
    """`forward` is right for any model and sequence."""
    return short_models(rng)


@forward.cases(edge=True)
def forward_one_step(rng: Rng) -> Cases:
    """`forward` is right for a single observation."""
    return [random_model(rng, states, 4, 1) for states in (2, 3, 5)]


# backward

backward = grader.function("backward", hmm.backward, RELATIVELY, forbid=LIBRARIES)


@backward.cases()
def backward_variables(rng: Rng) -> Cases:
    """`backward` is right for any model and sequence."""
    return [model[1:] for model in short_models(rng)]


@backward.cases(edge=True)
def backward_one_step(rng: Rng) -> Cases:
    """`backward` is right for a single observation."""
    return [random_model(rng, states, 4, 1)[1:] for states in (2, 3, 5)]


# posterior

posterior = grader.function("posterior", hmm.posterior)


@posterior.cases()
def smoothing(rng: Rng) -> Cases:
    """`posterior` gives the law of each state given the whole sequence."""
    for model in [*short_models(rng), random_model(rng, 3, 4, 1)]:
        yield hmm.forward(*model), hmm.backward(*model[1:])
    # Three rare symbols make p(x) tiny in a case that is short enough to practise on.
    initial, transition, emission, obs = random_model(rng, 2, 4, 3)
    emission *= (1e-19 / hmm.forward(initial, transition, emission, obs)[-1].sum()) ** (1 / 3)
    yield hmm.forward(initial, transition, emission, obs), hmm.backward(transition, emission, obs)


# log_likelihood

log_likelihood = grader.function(
    "log_likelihood", hmm.log_likelihood, Close(atol=1e-4), forbid=LIBRARIES, uses=[forward]
)


@log_likelihood.cases()
def short_sequences(rng: Rng) -> Cases:
    """`log_likelihood` is right for short sequences."""
    return [*short_models(rng), random_model(rng, 3, 4, 1)]


@log_likelihood.cases(edge=True)
def long_sequences(rng: Rng) -> Cases:
    """`log_likelihood` stays right when p(x) is smaller than any float."""
    yield random_model(rng, 2, 4, 900)
    yield random_model(rng, 3, 60, 3000)  # past the range of extended precision too


# By hand


def every_number_matters(initial: Array, transition: Array, emission: Array, obs: IntArray) -> bool:
    alpha = hmm.forward(initial, transition, emission, obs)
    beta = hmm.backward(transition, emission, obs)
    return alpha.min() > 0.01 and abs(beta[0, 0] - beta[0, 1]) > 0.05


@grader.problems(well_posed=every_number_matters)
def two_steps(rng: Rng) -> Problem:
    return {
        "initial": tenths(rng, 2),
        "transition": [tenths(rng, 2), tenths(rng, 2)],
        "emission": [tenths(rng, 3), tenths(rng, 3)],
        "obs": rng.choice(3, 2, replace=False),
    }


@grader.by_hand(decimals=4, within=0.0006)
def hand_alpha(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """By hand: the forward variables."""
    return hmm.forward(initial, transition, emission, obs)


@grader.by_hand(decimals=4, within=0.0011)
def hand_likelihood(hand_alpha: Array) -> float:
    """By hand: p(x)."""
    return hand_alpha[-1].sum()


@grader.by_hand(decimals=4, within=0.0006)
def hand_beta(transition: Array, emission: Array, obs: IntArray) -> Array:
    """By hand: the backward variable β₁."""
    return hmm.backward(transition, emission, obs)[0]


@grader.by_hand(decimals=3)
def hand_posterior(hand_alpha: Array, hand_beta: Array) -> Array:
    """By hand: the posterior of the first state."""
    return hmm.posterior(hand_alpha[:1], hand_beta)[0]
