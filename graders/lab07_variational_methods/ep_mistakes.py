"""The known mistakes in the three functions of expectation propagation."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from reference import expectation_propagation as ep
from reference.arrays import Array
from reference.expectation_propagation import Tilt, Update

Pair = tuple[float, float]


# probit_moments


def deviation_returned(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The second result is the standard deviation.

    Return the variance.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return tilted.mean, np.sqrt(tilted.variance)


def variance_grows(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The variance changes in the wrong direction.

    log Φ is concave, so a probit factor always narrows the cavity.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return tilted.mean, 2 * variance - tilted.variance


def slope_not_in_chain_rule(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The slope is missing from the derivatives.

    By the chain rule, each derivative in m brings out ∂z/∂m. Work that out again.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return mean + (tilted.mean - mean) / slope, variance + (tilted.variance - variance) / slope**2


def chain_rule_once(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The variance has the factor ∂z/∂m only once.

    The second derivative brings it out a second time.
    """
    tilted, scale = (
        ep.probit_moments(mean, variance, slope, offset),
        np.hypot(1, slope * variance**0.5),
    )
    return tilted.mean, variance + (tilted.variance - variance) * scale / slope


def ratio_underflows(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """Far in the tail, φ(z)/Φ(z) becomes 0/0.

    The ratio itself is an ordinary number. Subtract the two logarithms.
    """
    z = (slope * mean + offset) / np.sqrt(1 + slope**2 * variance)
    return ep.probit_moments(mean, variance, slope, offset) if ndtr(z) else (np.nan, np.nan)


PROBIT_MOMENTS: tuple[Callable, ...] = (
    deviation_returned,
    variance_grows,
    slope_not_in_chain_rule,
    chain_rule_once,
    ratio_underflows,
)


# ep_update


def site_not_removed(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """q is used in place of the cavity, so the observation counts twice.

    Take site i out first.
    """
    return ep.ep_update(prior + sites[i], sites, i, tilt, step)


def prior_left_out(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The prior is missing from the cavity.

    q is the prior times all the sites.
    """
    return ep.ep_update(0 * prior, sites, i, tilt, step)


def cavity_not_divided_out(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The whole matched Gaussian is taken for the site.

    The site is what must multiply the cavity to give it.
    """
    rest = ep.cavity(prior, sites, i)
    return ep.ep_update(prior, sites, i, tilt, step) + step * rest * (rest[0] > 0)


def not_damped(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """`step` is ignored.

    Mix the proposed site with the old one.
    """
    return ep.ep_update(prior, sites, i, tilt, 1)


def damping_reversed(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """`step` weighs the old site.

    A step of 1 is the full update.
    """
    return ep.ep_update(prior, sites, i, tilt, 1 - step)


def precision_clipped(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """A negative site precision is raised to 0.

    A site need not be a density: a factor may widen the cavity.
    """
    return np.maximum(ep.ep_update(prior, sites, i, tilt, step), [0, -np.inf])


def improper_cavity_used(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The site is updated although its cavity has no positive precision.

    Check the cavity before you ask for its moments.
    """
    rest = ep.cavity(prior, sites, i)
    return (1 - step) * sites[i] + step * (ep.to_natural(*tilt(*ep.to_moments(rest))) - rest)


EP_UPDATE: tuple[Callable, ...] = (
    site_not_removed,
    prior_left_out,
    cavity_not_divided_out,
    not_damped,
    damping_reversed,
    precision_clipped,
    improper_cavity_used,
)


# ep_sweeps


def all_at_once(prior: Array, count: int, update: Update, sweeps: int) -> list[Pair]:
    """All the updates of a sweep see the same old sites.

    That is parallel EP. Here, store each new site before you update the next.
    """
    sites = [np.zeros((count, 2))]
    for _ in range(sweeps):
        sites.append(np.array([update(sites[-1], i) for i in range(count)]))
    return [ep.to_moments(prior + after.sum(axis=0)) for after in sites[1:]]


def natural_parameters(prior: Array, count: int, update: Update, sweeps: int) -> list[Array]:
    """The rows hold natural parameters.

    Turn each into a mean and a variance.
    """
    return [ep.to_natural(*row) for row in ep.ep_sweeps(prior, count, update, sweeps)]


def sites_alone(prior: Array, count: int, update: Update, sweeps: int) -> Array:
    """The prior is missing from q.

    q is the prior times all the sites.
    """
    return ep.ep_sweeps(0 * prior, count, update, sweeps)


def sites_reset(prior: Array, count: int, update: Update, sweeps: int) -> Array:
    """Every sweep starts again from flat sites.

    A sweep refines the sites that the last one left.
    """
    return ep.ep_sweeps(prior, count, update, 1).repeat(sweeps, axis=0)


EP_SWEEPS: tuple[Callable, ...] = (
    all_at_once,
    natural_parameters,
    sites_alone,
    sites_reset,
)
