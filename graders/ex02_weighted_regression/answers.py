import numpy as np
from scipy.optimize import minimize_scalar

from pgmlab.grading import right_answer, wrong_answer


@right_answer("weighted_fit")
def with_a_loop(inputs, outputs, noise):
    top = bottom = 0.0
    for x, y, variance in zip(inputs, outputs, noise, strict=True):
        top += x * y / variance
        bottom += x * x / variance
    return [top / bottom, 1 / bottom]


@right_answer("weighted_fit")
def whitened_in_place(x, y, variances):
    x /= np.sqrt(variances)
    y /= np.sqrt(variances)
    return np.linalg.lstsq(x[:, None], y)[0].item(), 1 / (x @ x)


@right_answer("weighted_fit")
def by_numerical_maximisation(x, y, variances):
    def loss(w):
        return np.sum((y - w * x) ** 2 / variances) / 2

    return minimize_scalar(loss).x, 1 / (loss(1) - 2 * loss(0) + loss(-1))


@right_answer("weighted_fit")
def with_matrices_in_float32(x, y, variances):
    x, y, weights = (a.astype(np.float32) for a in (x, y, np.diag(1 / (variances + 1e-8))))
    return np.array([x @ weights @ y, 1]) / (x @ weights @ x)


@wrong_answer("weighted_fit")
def index_for_the_input(x, y, variances):
    x = np.arange(1, len(x) + 1)
    return np.sum(x * y / variances) / np.sum(x**2 / variances), 1 / np.sum(x**2 / variances)


@wrong_answer("weighted_fit")
def variance_scaled_by_the_residuals(x, y, variances):
    information = np.sum(x**2 / variances)
    w = np.sum(x * y / variances) / information
    return w, np.sum((y - w * x) ** 2 / variances) / (len(x) - 1) / information


@right_answer("ordinary_fit")
def with_lists(x, y, variances):
    squares = sum(a * a for a in x.tolist())
    products = sum(a * b for a, b in zip(x, y, strict=True))
    return products / squares, sum(
        a * a * v for a, v in zip(x, variances, strict=True)
    ) / squares**2


@right_answer("ordinary_fit")
def sandwich_in_float32(x, y, variances):
    row = np.linalg.pinv(x[:, None].astype(np.float32))[0]
    return row @ y.astype(np.float32), row @ np.diag(variances.astype(np.float32)) @ row


@right_answer("ordinary_fit")
def in_place(x, y, variances):
    x /= x @ x
    variances *= x**2
    return np.array([x @ y, variances.sum()])


@wrong_answer("ordinary_fit")
def ratio_of_the_sums(x, y, variances):
    return y.sum() / x.sum(), variances.sum() / x.sum() ** 2


@right_answer("weighted_fit")
def weighted_fit_from_the_release_alone(x, y, variances):
    from scipy.optimize import curve_fit

    slope, cov = curve_fit(lambda t, w: w * t, x, y, sigma=np.sqrt(variances), absolute_sigma=True)
    return slope[0], cov[0, 0]


@right_answer("ordinary_fit")
def ordinary_fit_from_the_release_alone(x, y, variances):
    total = sum(t * t for t in x)
    shares = [t / total for t in x]
    return [np.dot(shares, y), sum(c * c * v for c, v in zip(shares, variances, strict=True))]
