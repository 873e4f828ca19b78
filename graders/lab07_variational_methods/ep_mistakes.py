"""The known mistakes in the three functions of expectation propagation."""

import numpy as np
from scipy.special import ndtr

from reference import expectation_propagation as ep
from reference.arrays import Array
from reference.expectation_propagation import Tilt, Update

from .criteria import ep_sweeps, ep_update, probit_moments

Pair = tuple[float, float]


# probit_moments


@probit_moments.mistake
def deviation_returned(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The second result is the standard deviation.

    Return the variance.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return tilted.mean, np.sqrt(tilted.variance)


@probit_moments.mistake
def variance_grows(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The variance changes in the wrong direction.

    log Φ is concave, so a probit factor always narrows the cavity.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return tilted.mean, 2 * variance - tilted.variance


@probit_moments.mistake
def slope_not_in_chain_rule(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The slope is missing from the derivatives.

    By the chain rule, each derivative in m brings out ∂z/∂m. Work that out again.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return mean + (tilted.mean - mean) / slope, variance + (tilted.variance - variance) / slope**2


@probit_moments.mistake
def chain_rule_once(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The variance has the factor ∂z/∂m only once.

    The second derivative brings it out a second time.
    """
    tilted, scale = (
        ep.probit_moments(mean, variance, slope, offset),
        np.hypot(1, slope * variance**0.5),
    )
    return tilted.mean, variance + (tilted.variance - variance) * scale / slope


@probit_moments.mistake
def sign_of_the_slope_lost(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """The mean rises even where the slope is negative.

    The factor pulls θ towards the side on which it is large.
    """
    tilted = ep.probit_moments(mean, variance, slope, offset)
    return mean + abs(tilted.mean - mean), tilted.variance


@probit_moments.mistake
def ratio_underflows(mean: float, variance: float, slope: float, offset: float) -> Pair:
    """Far in the tail, φ(z)/Φ(z) becomes 0/0.

    The ratio itself is an ordinary number. Subtract the two logarithms.
    """
    z = (slope * mean + offset) / np.sqrt(1 + slope**2 * variance)
    return ep.probit_moments(mean, variance, slope, offset) if ndtr(z) else (np.nan, np.nan)


# ep_update


@ep_update.mistake
def site_not_removed(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """q is used in place of the cavity, so the observation counts twice.

    Take site i out first.
    """
    return ep.ep_update(prior + sites[i], sites, i, tilt, step)


@ep_update.mistake
def prior_left_out(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The prior is missing from the cavity.

    q is the prior times all the sites.
    """
    return ep.ep_update(0 * prior, sites, i, tilt, step)


@ep_update.mistake
def cavity_not_divided_out(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The whole matched Gaussian is taken for the site.

    The site is what must multiply the cavity to give it.
    """
    rest = ep.cavity(prior, sites, i)
    return ep.ep_update(prior, sites, i, tilt, step) + step * rest * (rest[0] > 0)


@ep_update.mistake
def not_damped(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """`step` is ignored.

    Mix the proposed site with the old one.
    """
    return ep.ep_update(prior, sites, i, tilt, 1)


@ep_update.mistake
def damping_reversed(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """`step` weighs the old site.

    A step of 1 is the full update.
    """
    return ep.ep_update(prior, sites, i, tilt, 1 - step)


@ep_update.mistake
def precision_clipped(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """A negative site precision is raised to 0.

    A site need not be a density: a factor may widen the cavity.
    """
    return np.maximum(ep.ep_update(prior, sites, i, tilt, step), [0, -np.inf])


@ep_update.mistake
def old_site_dropped(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The proposed site is scaled by `step`, and nothing of the old one is kept.

    A very small step should leave the site nearly as it was.
    """
    is_proper = ep.cavity(prior, sites, i)[0] > 0
    return ep.ep_update(prior, sites, i, tilt, step) - is_proper * (1 - step) * sites[i]


@ep_update.mistake
def shift_for_the_cavitys_mean(
    prior: Array, sites: Array, i: int, tilt: Tilt, step: float
) -> Array:
    """`tilt` is given the cavity's shift in place of its mean.

    The shift is the mean divided by the variance.
    """
    return ep.ep_update(prior, sites, i, lambda m, v: tilt(m / v, v), step)


@ep_update.mistake
def skipped_site_made_flat(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """A site whose cavity is improper is set to 0.

    It stays as it was.
    """
    return ep.ep_update(prior, sites, i, tilt, step) * (ep.cavity(prior, sites, i)[0] > 0)


@ep_update.mistake
def improper_cavity_used(prior: Array, sites: Array, i: int, tilt: Tilt, step: float) -> Array:
    """The site is updated although its cavity has no positive precision.

    Check the cavity before you ask for its moments.
    """
    rest = ep.cavity(prior, sites, i)
    return (1 - step) * sites[i] + step * (ep.to_natural(*tilt(*ep.to_moments(rest))) - rest)


# ep_sweeps


@ep_sweeps.mistake
def all_at_once(prior: Array, count: int, update: Update, sweeps: int) -> list[Pair]:
    """All the updates of a sweep see the same old sites.

    That is parallel EP. Here, store each new site before you update the next.
    """
    sites = [np.zeros((count, 2))]
    for _ in range(sweeps):
        sites.append(np.array([update(sites[-1], i) for i in range(count)]))
    return [ep.to_moments(prior + after.sum(axis=0)) for after in sites[1:]]


@ep_sweeps.mistake
def natural_parameters(prior: Array, count: int, update: Update, sweeps: int) -> list[Array]:
    """The rows hold natural parameters.

    Turn each into a mean and a variance.
    """
    return [ep.to_natural(*row) for row in ep.ep_sweeps(prior, count, update, sweeps)]


@ep_sweeps.mistake
def sites_alone(prior: Array, count: int, update: Update, sweeps: int) -> Array:
    """The prior is missing from q.

    q is the prior times all the sites.
    """
    return ep.ep_sweeps(0 * prior, count, update, sweeps)


@ep_sweeps.mistake
def sites_reset(prior: Array, count: int, update: Update, sweeps: int) -> Array:
    """Every sweep starts again from flat sites.

    A sweep refines the sites that the last one left.
    """
    return ep.ep_sweeps(prior, count, update, 1).repeat(sweeps, axis=0)


@ep_sweeps.mistake
def sites_stored_as_integers(prior: Array, count: int, update: Update, sweeps: int) -> Array:
    """The sites are cut down to whole numbers.

    An array that is made from integers stays one, whatever is stored in it.
    """
    return ep.ep_sweeps(prior, count, lambda sites, i: np.trunc(update(sites, i)), sweeps)
