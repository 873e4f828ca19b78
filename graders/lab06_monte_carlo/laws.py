"""How lab 6 judges a sampler: the law of one step from fixed points, and the law that it keeps.

The first shows that the chains move, and as they should: a sampler that never moves keeps any law.
A target is (means, deviations, bend), a Gaussian bent into a banana, so it can be drawn exactly.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtr, ndtr

from pgmlab.grading import (
    Answer,
    Rng,
    as_array,
    bernstein_margin,
    require,
    require_given_rng,
    require_within,
)
from reference import mcmc
from reference.arrays import Array

Target = tuple[Array, Array, float]
Run = Callable[[Array, int], Array]  # the states after some steps of the student's sampler

RISK = 1e-8  # of each frequency: 51 for one step, and 8 + 19 for the law that is kept
PER_START, CHAINS, STEPS = 6000, 4000, 4
SAME = 1e-5  # a state that stayed may have been rounded to float32
EDGES = np.linspace(-5, 5, 161)  # of the quadrature's cells; every event is a union of cells
QUADRATURE_ERROR = 2e-3  # measured: under 2e-4


# The targets


def draw_target(rng: Rng, dimension: int, bend: float) -> Target:
    deviations = np.array([1.1, 0.6, 0.8])[:dimension] * rng.uniform(0.95, 1.05, dimension)
    return rng.uniform(0.2, 0.6, dimension), deviations, bend


def from_noise(z: Array, target: Target) -> Array:
    means, deviations, bend = target
    return means + deviations * np.hstack([z[:, :1], z[:, 1:] + bend * z[:, :1] ** 2])


def to_noise(x: Array, target: Target) -> Array:
    means, deviations, bend = target
    z = (np.asarray(x) - means) / deviations
    z[..., 1:] -= bend * z[..., :1] ** 2
    return z


def log_density(x: Array, target: Target) -> Array:
    return 1.7 - np.sum(to_noise(x, target) ** 2, axis=-1) / 2


def gradient(x: Array, target: Target) -> Array:
    _, deviations, bend = target
    z = to_noise(x, target)
    z[..., 0] *= 1 - 2 * bend * z[..., 1:].sum(axis=-1)
    return -z / deviations


def drifting_density(y: Array, x: Array, pull: float, shift: float, deviation: float) -> Array:
    gaps = np.asarray(y) - pull * np.asarray(x) - shift
    return -np.sum(gaps**2, axis=-1) / (2 * deviation**2)


# What runs beside the student's function


def repeat(step: Callable, x: Array, steps: int, *arguments: object) -> Array:
    for _ in range(steps):
        x = step(np.array(x, dtype=float), *arguments)
    return x


def run_metropolis(
    step: Callable, x: Array, steps: int, target: Target, proposal: tuple, rng: Rng
) -> Array:
    pull, shift, deviation = proposal
    return repeat(
        step,
        x,
        steps,
        lambda x: log_density(x, target),
        lambda x, rng: rng.normal(pull * np.asarray(x) + shift, deviation),
        lambda y, x: drifting_density(y, x, *proposal),
        rng,
    )


def run_ula(step: Callable, x: Array, steps: int, target: Target, h: float, rng: Rng) -> Array:
    return repeat(step, x, steps, lambda x: gradient(x, target), h, rng)


def run_mala(step: Callable, x: Array, steps: int, target: Target, h: float, rng: Rng) -> Array:
    functions = lambda x: log_density(x, target), lambda x: gradient(x, target)
    return repeat(step, x, steps, *functions, h, rng)


def step_in_a_box(step: Callable, x: Array, constant: float, rng: Rng) -> Array:
    return step(
        x,
        lambda x: np.where(np.abs(x).max(axis=-1) < 1, constant, -np.inf),
        lambda x, rng: rng.normal(x),
        lambda y, x: drifting_density(y, x, 1, 0, 1),
        rng,
    )


def runner(answer: Answer, helper: Callable, target: Target, setting: object, rng: Rng) -> Run:
    return lambda x, steps: as_array(
        answer.via(helper, x, steps, target, setting, rng.spawn(1)[0]), x.shape
    )


# The tests


def regions(noise: Array) -> Array:
    """Nine events on the standardised noise of a proposal in the plane, of shape (9, n)."""
    first, second = noise.T
    reach = np.maximum(np.abs(first), np.abs(second))
    sides = [coordinate < cut for coordinate in (first, second) for cut in (-1, 0, 1)]
    return np.array([*sides, reach < 1, reach < 2, first * second > 0])


def law_of_one_step(
    start: Array, centre: Array, deviation: float, log_ratio: Callable, edges: Array = EDGES
) -> Array:
    """The probabilities of staying and of moving to each region, by quadrature over the noise."""
    middles, masses = (edges[1:] + edges[:-1]) / 2, np.diff(ndtr(edges))
    noise = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
    accepted = np.exp(np.minimum(0, log_ratio(start[None], centre + deviation * noise)))
    moves = np.outer(masses, masses).ravel() * accepted
    return np.array([1 - moves.sum(), *(regions(noise) @ moves)])


def require_one_step(
    run: Run, target: Target, centre_of: Callable, deviation: float, log_ratio: Callable
) -> None:
    """From four points, the proposal is N(centre_of(x), deviation² I), accepted by `log_ratio`."""
    starts = from_noise(np.array([[0.1, -0.2], [-1.3, 1.2], [1.7, -1.4], [-0.4, -2.3]]), target)
    x = np.tile(starts, (PER_START, 1))
    y = run(x, 1)
    moved = np.abs(y - x).max(axis=1) > SAME
    require(moved.any(), "No chain moved. That keeps the target's law, but never explores it.")

    events = np.vstack([~moved, moved & regions((y - centre_of(x)) / deviation)])
    measured = events.reshape(-1, PER_START, len(starts)).mean(axis=1).T
    pairs = zip(starts, centre_of(starts), strict=True)
    exact = np.array([law_of_one_step(*pair, deviation, log_ratio) for pair in pairs])
    variances = exact * (1 - exact) + QUADRATURE_ERROR
    each = bernstein_margin(variances, 1, PER_START, RISK)
    pooled = bernstein_margin(variances.mean(axis=0), 1, len(x), RISK)
    require_within(
        [*measured, measured.mean(axis=0)],
        [*exact, exact.mean(axis=0)],
        np.array([*each, pooled]) + QUADRATURE_ERROR,
        "After one step from a fixed point, the share of chains that stay, or land in some region",
    )
    # A generator seeded inside the function gives each chain the same luck in every call.
    twice = np.mean(exact[:, 0] ** 2)
    require_within(
        np.mean(~moved & (np.abs(run(x, 1) - x).max(axis=1) <= SAME)),
        twice,
        bernstein_margin(twice + 2 * QUADRATURE_ERROR, 1, len(x), RISK) + 2 * QUADRATURE_ERROR,
        "Calls must draw afresh. In two calls from one point, the share of chains that stay twice",
    )


def require_law_kept(run: Run, law: Target, rng: Rng) -> None:
    """Exact, independent draws of `law` stay so, and move."""
    dimension = len(law[0])
    x = from_noise(rng.standard_normal((CHAINS, dimension)), law)
    y = run(x, STEPS)
    # Each chain of a right sampler moves with probability over 0.8, so this adds no risk.
    moved = np.mean(np.abs(y - x).min(axis=1) > SAME)
    require(moved > 0.5, f"In dimension {dimension}, {moved:.0%} of chains move in {STEPS} steps.")

    z, cuts = to_noise(y, law), np.array([-1.5, -0.7, 0, 0.7, 1.5])
    radii = dimension * np.array([0.4, 1, 2.2])
    events = [z[:, axis] < cut for axis in range(dimension) for cut in cuts]
    events += [np.sum(z**2, axis=1) < radius for radius in radii]
    exact = np.array([*np.tile(ndtr(cuts), dimension), *chdtr(dimension, radii)])
    if dimension > 1:
        events, exact = [*events, z[:, 0] * z[:, -1] > 0], np.append(exact, 0.5)
    require_within(
        np.mean(events, axis=1),
        exact,
        bernstein_margin(exact * (1 - exact), 1, CHAINS, RISK),
        f"{STEPS} steps after exact draws in dimension {dimension}, the share in some region",
    )


def require_its_generator(answer: Answer, helper: Callable, setting: object, rng: Rng) -> None:
    """With so many chains, any other source of randomness changes some decision."""
    target = draw_target(rng, 2, bend=0.4)
    x = from_noise(rng.standard_normal((300, 2)), target)
    require_given_rng(lambda given: answer.via(helper, x, 1, target, setting, given), rng)


# The three samplers


def require_metropolis(
    answer: Answer, rng: Rng, pull: float, shift: float, deviation: float
) -> None:
    """With the proposal N(pull x + shift, deviation² I)."""
    proposal, plane = (pull, shift, deviation), draw_target(rng, 2, bend=0.4)
    require_one_step(
        runner(answer, run_metropolis, plane, proposal, rng),
        plane,
        lambda x: pull * x + shift,
        deviation,
        lambda x, y: mcmc.log_ratio(
            x, y, lambda a: log_density(a, plane), lambda b, a: drifting_density(b, a, *proposal)
        ),
    )
    for dimension in (1, 3):
        target = draw_target(rng, dimension, bend=0.3)
        require_law_kept(runner(answer, run_metropolis, target, proposal, rng), target, rng)


def require_unadjusted(answer: Answer, rng: Rng) -> None:
    h, plane = 0.2, draw_target(rng, 2, bend=0.4)
    require_one_step(
        runner(answer, run_ula, plane, h, rng),
        plane,
        lambda x: x + h * gradient(x, plane),
        np.sqrt(2 * h),
        lambda x, y: np.zeros(len(y)),
    )
    for dimension, h in [(1, 1.4), (3, 0.45)]:
        means, deviations, _ = target = draw_target(rng, dimension, bend=0)
        wider = means, np.sqrt(mcmc.ula_variance(deviations**2, h)), 0
        require_law_kept(runner(answer, run_ula, target, h, rng), wider, rng)


def require_adjusted(answer: Answer, rng: Rng) -> None:
    h, plane = 0.35, draw_target(rng, 2, bend=0.4)

    def log_proposal(y: Array, x: Array) -> Array:
        return mcmc.langevin_log_density(y, x, lambda a: gradient(a, plane), h)

    require_one_step(
        runner(answer, run_mala, plane, h, rng),
        plane,
        lambda x: x + h * gradient(x, plane),
        np.sqrt(2 * h),
        lambda x, y: mcmc.log_ratio(x, y, lambda a: log_density(a, plane), log_proposal),
    )
    for dimension, size in [(1, 1.4), (3, 0.25)]:
        target = draw_target(rng, dimension, bend=0.3)
        require_law_kept(runner(answer, run_mala, target, size, rng), target, rng)
