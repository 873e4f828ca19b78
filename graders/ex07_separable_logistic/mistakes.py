"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from reference import logistic
from reference.arrays import Array, IntArray

from .criteria import hand_curvature, hand_slope, hand_step, newton_path, newton_step, objective

Step = Callable[[Array], Array]


# By hand


@hand_slope.mistake
def slope_reversed(x: Array, y: IntArray) -> float:
    """The sign is reversed.

    J is a log-likelihood to maximise, not a loss.
    """
    return float((0.5 - y) @ x)


@hand_slope.mistake
def slope_averaged(x: Array, y: IntArray) -> float:
    """The terms are averaged.

    The log-likelihood is a sum over the points.
    """
    return float(np.mean((y - 0.5) * x))


@hand_curvature.mistake
def curvature_reversed(x: Array, penalty: float) -> float:
    """The sign is reversed.

    J is concave.
    """
    return float(x @ x / 4 + penalty)


@hand_curvature.mistake
def curvature_without_penalty(x: Array) -> float:
    """The penalty is left out.

    Its first derivative vanishes at 0, but its second does not.
    """
    return float(-(x @ x) / 4)


@hand_curvature.mistake
def curvature_with_penalty_added(x: Array, penalty: float) -> float:
    """The penalty enters with the wrong sign.

    It bends J downwards, as the log-likelihood does.
    """
    return float(-(x @ x) / 4 + penalty)


@hand_step.mistake
def step_reversed(hand_slope: float, hand_curvature: float) -> float:
    """The step goes downhill.

    The second derivative is negative, so the step has the sign of the first.
    """
    return hand_slope / hand_curvature


# objective


@objective.mistake
def penalty_not_halved(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """The penalty lacks its factor ½.

    Check the definition of J.
    """
    return logistic.objective(w, x, y, 2 * penalty)


@objective.mistake
def penalty_rewarded(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """The penalty is added.

    J is maximised, so large weights must lower it.
    """
    return logistic.objective(w, x, y, -penalty)


@objective.mistake
def norm_not_squared(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """The norm in the penalty is not squared.

    Check the definition of J.
    """
    return float(logistic.objective(w, x, y, 0) - penalty * np.sqrt(w @ w) / 2)


@objective.mistake
def likelihood_averaged(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """The log-likelihood is averaged over the points.

    It is a sum: a mean would change the strength of the penalty.
    """
    return logistic.objective(w, x, y, penalty * len(y)) / len(y)


@objective.mistake
def loss_returned(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """The sign is reversed.

    J is a log-likelihood to maximise, not a loss. It is negative.
    """
    return -logistic.objective(w, x, y, penalty)


@objective.mistake
def probabilities_round_off(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """A probability rounds to 0 or 1 before its logarithm is taken.

    Go from wᵀx straight to the log-probability: `np.logaddexp` helps.
    """
    p = expit(x @ w)
    return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)) - penalty * (w @ w) / 2


@objective.mistake
def exponential_overflows(w: Array, x: Array, y: IntArray, penalty: float) -> float:
    """An exponential overflows before its logarithm is taken.

    Beyond 709, `np.exp` is infinite. `np.logaddexp` never forms it.
    """
    return float(np.sum(y * (x @ w) - np.log1p(np.exp(x @ w))) - penalty * (w @ w) / 2)


# newton_step


def moved(w: Array, hessian: Array, gradient: Array) -> Array:
    return w - np.linalg.solve(hessian, gradient)


@newton_step.mistake
def penalty_not_in_gradient(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The penalty is missing from the gradient.

    It pulls the weights towards 0, unless they are 0 already.
    """
    return moved(w, logistic.hessian(w, x, penalty), logistic.gradient(w, x, y, 0))


@newton_step.mistake
def penalty_not_in_hessian(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The penalty is missing from the Hessian.

    Differentiate it twice.
    """
    return moved(w, logistic.hessian(w, x, 0), logistic.gradient(w, x, y, penalty))


@newton_step.mistake
def penalty_on_every_entry(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The penalty is applied to every entry of the Hessian.

    NumPy broadcasts a number over the whole matrix. It belongs on the diagonal.
    """
    return moved(w, logistic.hessian(w, x, 0) - penalty, logistic.gradient(w, x, y, penalty))


@newton_step.mistake
def penalty_doubled(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The penalty is twice too strong.

    Its factor ½ cancels the 2 of the derivative.
    """
    return logistic.newton_step(w, x, y, 2 * penalty)


@newton_step.mistake
def terms_averaged(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The log-likelihood's derivatives are averaged over the points.

    They are sums: a mean makes the penalty n times stronger.
    """
    return logistic.newton_step(w, x, y, penalty * len(y))


@newton_step.mistake
def goes_downhill(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """The step goes the wrong way.

    The Hessian of J is negative definite. Check that its sign agrees with your update.
    """
    return 2 * w - logistic.newton_step(w, x, y, penalty)


@newton_step.mistake
def increment_returned(w: Array, x: Array, y: IntArray, penalty: float) -> Array:
    """Only the change in the weights is returned.

    Return the new weights.
    """
    return logistic.newton_step(w, x, y, penalty) - w


# newton_path


@newton_path.mistake
def start_left_out(step: Step, start: Array, tolerance: float, max_steps: int) -> Array:
    """The start is missing from the path.

    It is the first row.
    """
    return logistic.newton_path(step, start, tolerance, max_steps)[1:]


@newton_path.mistake
def short_step_left_out(step: Step, start: Array, tolerance: float, max_steps: int) -> Array:
    """The last iterate is missing when the path converges.

    Record the iterate first, then decide whether to stop.
    """
    path = logistic.newton_path(step, start, tolerance, max_steps)
    return path[:-1] if np.linalg.norm(path[-1] - path[-2]) < tolerance else path


@newton_path.mistake
def never_stops_early(step: Step, start: Array, tolerance: float, max_steps: int) -> Array:
    """The tolerance never stops the path.

    Compare each new iterate with the one before it.
    """
    return logistic.newton_path(step, start, 0, max_steps)


@newton_path.mistake
def one_step_too_few(step: Step, start: Array, tolerance: float, max_steps: int) -> Array:
    """The limit counts the start as a step.

    A path that does not converge has `max_steps + 1` rows.
    """
    return logistic.newton_path(step, start, tolerance, max_steps - 1)


@newton_path.mistake
def length_squared(step: Step, start: Array, tolerance: float, max_steps: int) -> Array:
    """The squared length of the step is compared with the tolerance.

    Compare the length itself.
    """
    return logistic.newton_path(step, start, np.sqrt(tolerance), max_steps)
