import math

import numpy as np
from scipy.integrate import simpson
from scipy.spatial.distance import jensenshannon
from scipy.special import entr, expit
from scipy.stats import entropy, norm

from pgmlab.grading import right_answer, wrong_answer


@right_answer("optimal_discriminator")
def with_scipy(points, m0, v0, m1, v1):
    real, fake = norm.logpdf(points, m0, v0**0.5), norm.logpdf(points, m1, v1**0.5)
    return np.exp(real - np.logaddexp(real, fake))


@right_answer("optimal_discriminator")
def point_by_point_with_tanh(x, m0, v0, m1, v1):
    logits = [(math.log(v1 / v0) + (t - m1) ** 2 / v1 - (t - m0) ** 2 / v0) / 2 for t in x]
    return [(1 + math.tanh(logit / 2)) / 2 for logit in logits]


@right_answer("optimal_discriminator")
def quadratic_in_float32_with_overflow_warnings(x, m0, v0, m1, v1):
    a, b = (1 / v1 - 1 / v0) / 2, m0 / v0 - m1 / v1
    c = (m1**2 / v1 - m0**2 / v0 + math.log(v1 / v0)) / 2
    return 1 / (1 + np.exp(-np.polyval(np.float32([a, b, c]), x.astype(np.float32))))


@right_answer("optimal_discriminator")
def clipped_and_in_place(x, m0, v0, m1, v1):
    x -= m0
    logit = (np.log(v1 / v0) + (x + m0 - m1) ** 2 / v1 - x**2 / v0) / 2
    return np.clip(expit(np.clip(logit, -30, 30)), 1e-7, 1 - 1e-7)


@wrong_answer("optimal_discriminator")
def undecided_when_it_underflows(x, m0, v0, m1, v1):
    real, fake = norm.pdf(x, m0, v0**0.5) + 1e-300, norm.pdf(x, m1, v1**0.5) + 1e-300
    return real / (real + fake)


@wrong_answer("optimal_discriminator")
def likelier_law_when_it_underflows(x, m0, v0, m1, v1):
    real, fake = norm.logpdf(x, m0, v0**0.5), norm.logpdf(x, m1, v1**0.5)
    total = np.exp(real) + np.exp(fake)
    return np.where(total > 0, np.exp(real) / total, real > fake)


@wrong_answer("optimal_discriminator")
def sigmoid_that_overflows(x, m0, v0, m1, v1):
    ratio = np.exp(norm.logpdf(x, m0, v0**0.5) - norm.logpdf(x, m1, v1**0.5))
    return ratio / (1 + ratio)


@wrong_answer("optimal_discriminator")
def the_printed_case_only(x, m0, v0, m1, v1):
    return expit(0.5 - x)


@right_answer("game_value")
def by_simpson(d, p, q, dx):
    return simpson(p * np.log(d), dx=dx) + simpson(q * np.log1p(-d), dx=dx)


@right_answer("game_value")
def left_rectangles_in_a_loop(d, p, q, dx):
    return sum(dx * (p[i] * math.log(d[i]) + q[i] * math.log(1 - d[i])) for i in range(len(d) - 1))


@right_answer("game_value")
def weighted_averages_in_float32(d, p, q, dx):
    d, p, q = np.float32([d, p, q])
    return np.average(np.log(d + 1e-7), weights=p) + np.average(np.log(1 - d + 1e-7), weights=q)


@wrong_answer("game_value")
def non_saturating_term(d, p, q, dx):
    return (p - q) @ np.log(d) * dx


@wrong_answer("game_value")
def densities_left_out(d, p, q, dx):
    return np.mean(np.log(d) + np.log(1 - d))


@wrong_answer("game_value")
def clipped_too_hard(d, p, q, dx):
    d = np.clip(d, 0.05, 0.95)
    return (p @ np.log(d) + q @ np.log(1 - d)) * dx


@right_answer("jensen_shannon")
def square_of_the_distance(p, q, dx):
    return jensenshannon(p, q) ** 2


@right_answer("jensen_shannon")
def from_entropies_by_simpson(p, q, dx):
    return simpson(entr((p + q) / 2) - (entr(p) + entr(q)) / 2, dx=dx)


@right_answer("jensen_shannon")
def a_loop_that_skips_zeros(p, q, dx):
    total = 0
    for a, b in zip(p, q, strict=True):
        total += sum(v * math.log(2 * v / (a + b)) for v in (a, b) if v > 0)
    return total * dx / 2


@right_answer("jensen_shannon")
def small_constant_in_place_in_float32(p, q, dx):
    p += 1e-8
    q += 1e-8
    p, q = np.float32([p, q])
    m = (p + q) / 2
    return np.trapezoid(p * np.log(p / m) + q * np.log(q / m), dx=dx) / 2


@wrong_answer("jensen_shannon")
def symmetrised_kl(p, q, dx):
    return (entropy(p, q) + entropy(q, p)) / 2


@wrong_answer("jensen_shannon")
def only_where_both_are_positive(p, q, dx):
    return np.nansum(p * np.log(2 * p / (p + q)) + q * np.log(2 * q / (p + q))) * dx / 2


@wrong_answer("jensen_shannon")
def one_half_only(p, q, dx):
    return entropy(p, (p + q) / 2)


@right_answer("optimal_discriminator")
def optimal_discriminator_from_the_release_alone(
    x, data_mean, data_variance, gen_mean, gen_variance
):
    real = norm(data_mean, data_variance**0.5).logpdf(x)
    fake = norm(gen_mean, gen_variance**0.5).logpdf(x)
    return 1 / (1 + np.exp(fake - real))


@right_answer("game_value")
def game_value_from_the_release_alone(d, p_data, p_gen, dx):
    total = 0
    for belief, real, fake in zip(d, p_data, p_gen, strict=True):
        total += (real * math.log(belief) + fake * math.log(1 - belief)) * dx
    return total


@right_answer("jensen_shannon")
def jensen_shannon_from_the_release_alone(p, q, dx):
    total = 0
    for density in (p, q):
        held = density > 0
        total += np.sum(density[held] * np.log(density[held] / ((p + q) / 2)[held])) * dx
    return total / 2
