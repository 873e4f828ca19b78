"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from pgmlab.grading import (
    Rng,
)
from reference import ising
from reference.arrays import Array, IntArray

from .criteria import gibbs_sweep, hand_energy, hand_up, mean_abs_magnetisation


def sum_without_wrapping(spins: IntArray) -> IntArray:
    sums = np.zeros_like(spins)
    sums[1:] += spins[:-1]
    sums[:-1] += spins[1:]
    sums[:, 1:] += spins[:, :-1]
    sums[:, :-1] += spins[:, 1:]
    return sums


# By hand


@hand_energy.mistake
def edges_counted_twice(spins: IntArray) -> Array:
    """Each edge is counted twice.

    Going through the four neighbours of every site meets each edge from both of its ends.
    """
    return 2 * ising.energy(spins)


@hand_energy.mistake
def minus_left_out(spins: IntArray) -> Array:
    """The sign is wrong.

    Neighbours that agree lower the energy.
    """
    return -ising.energy(spins)


@hand_energy.mistake
def seams_left_out(spins: IntArray) -> float:
    """The edges that wrap round the torus are left out.

    A 4 × 4 torus has 32 edges, not 24.
    """
    return -(spins * sum_without_wrapping(spins)).sum() / 2


@hand_up.mistake
def two_forgotten(spins: IntArray, beta: float, site: IntArray) -> float:
    """A factor 2 is missing from the log-odds.

    Both values of the spin have a weight that depends on the neighbours: compare the two.
    """
    return ising.probability_up(spins, beta / 2)[*site]


@hand_up.mistake
def probability_of_down(spins: IntArray, beta: float, site: IntArray) -> float:
    """This is the probability of −1.

    A spin tends to agree with its neighbours.
    """
    return 1 - ising.probability_up(spins, beta)[*site]


@hand_up.mistake
def far_side_forgotten(spins: IntArray, beta: float, site: IntArray) -> float:
    """The neighbours across the border are left out.

    On a torus every site has four neighbours.
    """
    return expit(2 * beta * sum_without_wrapping(spins)[*site])


# gibbs_sweep


def checkerboard_sweep(spins: IntArray, draw: Callable[[IntArray], np.ndarray]) -> IntArray:
    """`draw(spins)` says which sites come out as +1."""
    colours = ising.checkerboard(len(spins))
    for colour in (0, 1):
        spins = np.where(colours == colour, 2 * draw(spins) - 1, spins)
    return spins


@gibbs_sweep.mistake
def no_factor_two(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """The coupling is half of what it should be, as when the log-odds lack a factor 2.

    Compare the weights of both values of the spin, and check that all four neighbours count.
    """
    return ising.gibbs_sweep(spins, beta / 2, rng)


@gibbs_sweep.mistake
def coupling_doubled(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """The sweep samples the model at 2β, as if each edge were counted twice.

    Only four terms of the energy hold a given spin, one for each of its edges.
    """
    return ising.gibbs_sweep(spins, 2 * beta, rng)


@gibbs_sweep.mistake
def sign_flipped(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Spins tend to oppose their neighbours: a sign or a comparison is the wrong way round.

    Among four +1 neighbours, a spin should be +1 more often than not.
    """
    return ising.gibbs_sweep(spins, -beta, rng)


@gibbs_sweep.mistake
def all_sites_at_once(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Every site is redrawn from the old lattice.

    An update must see the current values of its neighbours, with the changes of this sweep.
    """
    return np.where(rng.random(spins.shape) < ising.probability_up(spins, beta), 1, -1)


@gibbs_sweep.mistake
def free_boundary(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """The lattice does not wrap round.

    On a torus, the first and last rows are neighbours, and so are the first and last columns.
    """
    noise = rng.random(spins.shape)
    return checkerboard_sweep(spins, lambda x: noise < expit(2 * beta * sum_without_wrapping(x)))


@gibbs_sweep.mistake
def shared_uniform(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Many sites share one random number.

    Each update needs a draw of its own.
    """
    return checkerboard_sweep(spins, lambda x: rng.random() < ising.probability_up(x, beta))


@gibbs_sweep.mistake
def half_a_sweep(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Half of the sites are never updated.

    A checkerboard sweep redraws one colour, and then the other.
    """
    drawn = np.where(rng.random(spins.shape) < ising.probability_up(spins, beta), 1, -1)
    return np.where(ising.checkerboard(len(spins)) == 0, drawn, spins)


@gibbs_sweep.mistake
def several_sweeps(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Sites are updated more than once in a call.

    One call is one sweep. The loop over sweeps belongs to the caller.
    """
    return ising.gibbs_sweep(ising.gibbs_sweep(spins, beta, rng), beta, rng)


@gibbs_sweep.mistake
def metropolis(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """Near β = 0 every spin flips, as under the Metropolis rule. That is not a Gibbs update.

    A Gibbs update draws the spin from its conditional, whatever its old value was.
    """
    noise = rng.random(spins.shape)
    return checkerboard_sweep(
        spins, lambda x: (x > 0) ^ (noise < np.exp(-2 * beta * x * ising.neighbour_sum(x)))
    )


@gibbs_sweep.mistake
def not_random(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """The same lattice always gives the same result.

    Draw each spin at random, from the `rng` that is passed in. Do not seed a generator inside.
    """
    return ising.gibbs_sweep(spins, beta, np.random.default_rng(0))


@gibbs_sweep.mistake
def nothing_changes(spins: IntArray, beta: float, rng: Rng) -> IntArray:
    """The lattice comes back as it went in.

    Check that the new spins are written to the array that you return.
    """
    return spins


# mean_abs_magnetisation


@mean_abs_magnetisation.mistake
def no_absolute_value(states: IntArray, burn_in: int) -> float:
    """The absolute value is left out.

    Lattices of mostly +1 and of mostly −1 are equally ordered, and must not cancel.
    """
    return states[burn_in:].mean()


@mean_abs_magnetisation.mistake
def absolute_value_last(states: IntArray, burn_in: int) -> float:
    """The absolute value is taken after averaging over the sweeps.

    Each lattice has its own |m|. Those are what is averaged.
    """
    return abs(states[burn_in:].mean())


@mean_abs_magnetisation.mistake
def absolute_value_first(states: IntArray, burn_in: int) -> float:
    """The absolute value is taken of each spin, so the result is always 1.

    The magnetisation is the mean spin of a whole lattice.
    """
    return np.abs(states[burn_in:]).mean()


@mean_abs_magnetisation.mistake
def burn_in_kept(states: IntArray, burn_in: int) -> float:
    """The burn-in is not dropped.

    The first states still remember the start.
    """
    return ising.mean_abs_magnetisation(states, 0)


@mean_abs_magnetisation.mistake
def divided_by_all_sweeps(states: IntArray, burn_in: int) -> float:
    """The sum over the kept states is divided by the number of all the states.

    Divide by the number of terms in the sum.
    """
    return ising.mean_abs_magnetisation(states, burn_in) * (1 - burn_in / len(states))


@mean_abs_magnetisation.mistake
def total_spin(states: IntArray, burn_in: int) -> float:
    """The spins of a lattice are added up, not averaged.

    The magnetisation lies between −1 and 1.
    """
    return ising.mean_abs_magnetisation(states, burn_in) * states[0].size
