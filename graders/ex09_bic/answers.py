import math

import numpy as np

from pgmlab.grading import right_answer, wrong_answer


@right_answer("count_parameters")
def branches_and_true_division(K, d, kind):
    if kind == "full":
        return K - 1 + K * d + K * d * (d + 1) / 2
    if kind == "diag":
        return 2 * K * d + K - 1
    if kind == "spherical":
        return K * (d + 2) - 1
    raise ValueError(kind)


@right_answer("count_parameters")
def entries_of_a_mask(components, dimension, covariance):
    masks = {"full": np.tri(dimension), "diag": np.eye(dimension), "spherical": np.ones(1)}
    return np.float32(components * (1 + dimension + masks[covariance].sum()) - 1)


@right_answer("count_parameters")
def component_by_component(components, dimension, covariance):
    total = -1
    for _ in range(components):
        total += 1 + dimension + (1 if covariance == "spherical" else dimension)
        total += math.comb(dimension, 2) if covariance == "full" else 0
    print(total)
    return total


@wrong_answer("count_parameters")
def halved_too_early(components, dimension, covariance):
    each = {"full": dimension // 2 * (dimension + 1), "diag": dimension, "spherical": 1}
    return components * (1 + dimension + each[covariance]) - 1


@wrong_answer("count_parameters")
def right_in_two_dimensions_only(components, dimension, covariance):
    each = {"full": dimension + 1, "diag": dimension, "spherical": 1}
    return components * (1 + dimension + each[covariance]) - 1


@wrong_answer("count_parameters")
def spherical_as_diagonal(components, dimension, covariance):
    each = dimension * (dimension + 1) // 2 if covariance == "full" else dimension
    return components * (1 + dimension + each) - 1


@right_answer("information_criteria")
def plain_python(values, k):
    total = math.fsum(values)
    return [2 * (k - total), math.log(len(values)) * k - 2 * total]


@right_answer("information_criteria")
def from_the_mean_in_float32(log_densities, parameters):
    n = log_densities.size
    charges = np.array([2, np.log(n)], np.float32)
    return parameters * charges - 2 * n * log_densities.astype(np.float32).mean()


@right_answer("information_criteria")
def in_place(log_densities, parameters):
    log_densities *= -2
    aic = log_densities.sum() + 2 * parameters
    return aic, aic + parameters * (np.log(log_densities.shape[0]) - 2)


@wrong_answer("information_criteria")
def absolute_log_likelihood(log_densities, parameters):
    misfit = 2 * abs(log_densities.sum())
    return misfit + 2 * parameters, misfit + parameters * np.log(len(log_densities))


@wrong_answer("information_criteria")
def one_point_too_few(log_densities, parameters):
    misfit = -2 * log_densities.sum()
    return misfit + 2 * parameters, misfit + parameters * np.log(len(log_densities) - 1)


@wrong_answer("information_criteria")
def aic_charges_one(log_densities, parameters):
    misfit = -2 * log_densities.sum()
    return misfit + parameters, misfit + parameters * np.log(len(log_densities))


@right_answer("count_parameters")
def count_parameters_from_the_release_alone(components, dimension, covariance):
    if covariance == "full":
        per_covariance = dimension * (dimension + 1) / 2
    elif covariance == "diag":
        per_covariance = dimension
    else:
        per_covariance = 1
    return components * (1 + dimension + per_covariance) - 1


@right_answer("information_criteria")
def information_criteria_from_the_release_alone(log_densities, parameters):
    deviance = -2 * math.fsum(log_densities)
    return [deviance + charge * parameters for charge in (2, math.log(len(log_densities)))]


@right_answer("information_criteria")
def rounded_to_two_decimals(log_densities, parameters):
    misfit = -2 * log_densities.sum()
    return [round(misfit + charge * parameters, 2) for charge in (2, np.log(len(log_densities)))]


@right_answer("information_criteria")
def in_arrays_of_one_element(log_densities, parameters):
    misfit = -2 * log_densities.sum(keepdims=True)
    return misfit + 2 * parameters, misfit + parameters * np.log(len(log_densities))


@wrong_answer("information_criteria")
def product_floored(log_densities, parameters):
    misfit = -2 * np.log(np.exp(log_densities).prod() + 1e-300)
    return misfit + 2 * parameters, misfit + parameters * np.log(len(log_densities))
