import math

import numpy as np
from scipy.stats import norm

from pgmlab.grading import right_answer, wrong_answer
from reference import gaussian_hmm, hmm
from reference.gaussian_hmm import Model


def in_logarithms(initial, transition, logs):
    total, log_a = np.logaddexp.reduce, np.log(transition)
    alpha, beta = logs.copy(), np.zeros_like(logs)
    alpha[0] += np.log(initial)
    for t in range(1, len(logs)):
        alpha[t] += total(alpha[t - 1][:, None] + log_a, axis=0)
        beta[-t - 1] = total(log_a + logs[-t] + beta[-t], axis=1)
    evidence = total(alpha[-1])
    xi = np.exp(alpha[:-1, :, None] + log_a + (logs + beta)[1:, None] - evidence)
    return np.exp(alpha + beta - evidence), xi.sum(axis=0), evidence


@right_answer("forward_backward")
def all_in_logarithms(pi, a, log_b):
    gamma, moves, evidence = in_logarithms(pi, a, log_b)
    return [gamma.tolist(), moves.tolist(), float(evidence)]


@right_answer("forward_backward")
def scaled_in_float32(*arguments):
    return hmm.forward_backward(*(array.astype(np.float32) for array in arguments))


@right_answer("forward_backward")
def smoothing_the_filter_in_place(initial, transition, log_densities):
    laws, evidence, moves = log_densities, 0, 0
    for t in range(len(laws)):
        laws[t] += np.log(laws[t - 1] @ transition if t else initial)
        evidence += (step := np.logaddexp.reduce(laws[t]))
        laws[t] = np.exp(laws[t] - step)
    for t in reversed(range(len(laws) - 1)):
        xi = laws[t][:, None] * transition * laws[t + 1] / (laws[t] @ transition)
        laws[t], moves = xi.sum(axis=1), moves + xi
    return laws, moves, evidence


@wrong_answer("forward_backward")
def outliers_underflow(initial, transition, log_densities):
    return hmm.forward_backward(initial, transition, np.log(np.exp(log_densities) + 1e-300))


@wrong_answer("forward_backward")
def unscaled(initial, transition, log_densities):
    peaks, obs = log_densities.max(axis=1), np.arange(len(log_densities))
    seen = transition, np.exp(log_densities.T - peaks), obs
    alpha, beta = hmm.forward(initial, *seen), hmm.backward(*seen)
    moves = hmm.pair_posteriors(*seen, alpha, beta).sum(axis=0)
    return hmm.posterior(alpha, beta), moves, np.log(alpha[-1].sum()) + peaks.sum()


@right_answer("m_step")
def with_average(x, g, n, least):
    means = [np.average(x, weights=w) for w in g.T]
    variances = [max(np.cov(x, aweights=w, ddof=0).item(), least) for w in g.T]
    return [list(g[0]), [list(row / sum(row)) for row in n], means, variances]


@right_answer("m_step")
def from_moments_in_float32(x, gamma, moves, floor):
    count, first, second = (np.vander(x, 3, increasing=True).T @ gamma).astype(np.float32)
    variances = np.clip(second / count - (first / count) ** 2, floor, None)
    return gamma[0], moves / gamma[:-1].sum(axis=0)[:, None], first / count, variances


@right_answer("m_step")
def normalised_in_place(x, gamma, moves, floor):
    initial = gamma[0].copy()
    gamma /= gamma.sum(axis=0)
    moves /= moves.sum(axis=1)[:, None]
    variances = np.einsum("tk,tk->k", gamma, np.subtract.outer(x, x @ gamma) ** 2)
    variances[variances < floor] = floor
    return Model(initial, moves, x @ gamma, variances)


@wrong_answer("m_step")
def one_variance_for_all(x, gamma, moves, floor):
    model = gaussian_hmm.m_step(x, gamma, moves, floor)
    return model._replace(variances=np.full(len(moves), gamma.mean(axis=0) @ model.variances))


@right_answer("hmm_bic")
def in_closed_form(ll, k, t):
    return (k * k + 2 * k - 1) * math.log(t) - 2 * ll


@right_answer("hmm_bic")
def array_by_array(log_likelihood, states, steps):
    laws = 1 + states
    return np.float32(
        sum([laws * (states - 1), states, states]) * np.log(steps) - 2 * log_likelihood
    )


@right_answer("hmm_bic")
def from_the_approximate_evidence(log_likelihood, states, steps):
    return -2 * np.array(log_likelihood - ((states + 1) ** 2 - 2) / 2 * np.log(steps))


@wrong_answer("hmm_bic")
def akaike_instead(log_likelihood, states, steps):
    return -2 * log_likelihood + 2 * gaussian_hmm.count_parameters(states)


# Ways to fit, for the milestones


def from_quantiles(x, states, most_steps=100):
    means = np.quantile(x, (np.arange(states) + 0.5) / states)
    return gaussian_hmm.baum_welch(x, gaussian_hmm.start_at(x, means), 0.05, most_steps)


def from_a_mixture(x, states, rng):
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(states, random_state=rng.integers(1000)).fit(x[:, None])
    rows = np.tile(mixture.weights_, (states, 1))
    return Model(mixture.weights_, rows, mixture.means_.ravel(), mixture.covariances_.ravel())


def from_random_tables(x, states, rng):
    """Five starts with no taste for staying. Only the best after 8 steps is run to its end."""
    starts = [
        Model(*(rng.dirichlet(np.ones(states), size) for size in (None, states)), *emissions)
        for emissions in zip(rng.choice(x, (5, states)), np.full((5, states), x.var()), strict=True)
    ]
    early = [gaussian_hmm.baum_welch(x, start, most_steps=8) for start in starts]
    return gaussian_hmm.baum_welch(x, max(early, key=lambda m: gaussian_hmm.log_likelihood(x, m)))


def by_hard_em(x, states):
    """Each point counts for one state only: the one on Viterbi's path."""
    model, before = from_quantiles(x, states, 0), None
    for _ in range(30):
        path = gaussian_hmm.viterbi(x, model)
        if np.array_equal(path, before):
            break
        members, before = np.eye(states)[path] + 1e-6, path
        members /= members.sum(axis=1, keepdims=True)
        model = gaussian_hmm.m_step(x, members, members[:-1].T @ members[1:], x.var() / 1000)
    return model


def with_a_spike(x, states):
    """The last state sits on the first point, with a density as high as a float allows."""
    model = gaussian_hmm.start_at(x, np.append(np.full(states - 1, x.mean()), x[0]))
    variances = np.append(np.full(states - 1, x.var()), 1e-300)
    return model._replace(initial=np.eye(states)[-1], variances=variances)


def with_copies(model, states):
    """The same law of x, with the last state split into equal copies."""
    kept = np.minimum(np.arange(states), len(model.means) - 1)
    shares = 1 / np.bincount(kept)[kept]
    rows = model.transition[np.ix_(kept, kept)] * shares
    return Model(model.initial[kept] * shares, rows, model.means[kept], model.variances[kept])


def by_hmmlearn(x, states):
    from hmmlearn.hmm import GaussianHMM

    model = GaussianHMM(states, n_iter=50, init_params="c")
    model.startprob_, model.transmat_, means, _ = from_quantiles(x, states, 0)
    model.means_ = means[:, None]
    model.fit(x[:, None])
    return Model(model.startprob_, model.transmat_, model.means_.ravel(), model.covars_.ravel())


@right_answer("fit_hmm")
def one_start_in_lists(x, k, rng):
    return [part.tolist() for part in from_quantiles(x, k)]


@right_answer("fit_hmm")
def mixture_first_in_float32(x, states, rng):
    model = gaussian_hmm.baum_welch(x, from_a_mixture(x, states, rng))
    return tuple(part.astype(np.float32) for part in model)


@right_answer("fit_hmm")
def random_starts_standardised_in_place(x, states, rng):
    centre, unit = x.mean(), x.std()
    x -= centre
    x /= unit
    initial, transition, means, variances = from_random_tables(x, states, rng)
    return initial, transition, centre + unit * means, unit**2 * variances


@wrong_answer("fit_hmm")
def the_start_itself(x, states, rng):
    return from_quantiles(x, states, 0)


@wrong_answer("fit_hmm")
def hard_em(x, states, rng):
    return by_hard_em(x, states)


@wrong_answer("fit_hmm")
def time_ignored(x, states, rng):
    return from_a_mixture(x, states, rng)


@wrong_answer("fit_hmm")
def the_notebooks_model(x, states, rng):
    model = gaussian_hmm.start_at(x, np.linspace(-2, 2, states), 0.925)
    return model._replace(variances=np.ones(states))


@wrong_answer("fit_hmm")
def a_spike_on_one_point(x, states, rng):
    return with_a_spike(x, states)


@wrong_answer("fit_hmm")
def rows_that_add_up_to_more(x, states, rng):
    model = from_quantiles(x, states, 0)
    return model._replace(transition=3 * model.transition)


@wrong_answer("fit_hmm")
def fitted_by_hmmlearn(x, states, rng):
    return by_hmmlearn(x, states)


@right_answer("decode")
def labels_reversed_in_a_list(x, k, rng):
    return (k - 1 - gaussian_hmm.viterbi(x, from_quantiles(x, k))).tolist()


@wrong_answer("decode")
def best_state_of_each_posterior(x, states, rng):
    model = from_quantiles(x, states)
    return hmm.forward_backward(*model[:2], gaussian_hmm.log_densities(x, model)).gamma.argmax(1)


@right_answer("decode")
def random_starts_as_floats(x, states, rng):
    return gaussian_hmm.viterbi(x, from_random_tables(x, states, rng)).astype(np.float32)


@wrong_answer("decode")
def one_label(x, states, rng):
    return np.zeros(len(x), int)


@wrong_answer("decode")
def a_label_for_each_step(x, states, rng):
    return np.arange(len(x))


@wrong_answer("decode")
def the_mixtures_labels(x, states, rng):
    return gaussian_hmm.viterbi(x, from_a_mixture(x, states, rng))


@wrong_answer("decode")
def a_moving_median(x, states, rng):
    from scipy.ndimage import median_filter

    return np.abs(median_filter(x, 5)[:, None] - from_quantiles(x, states, 5).means).argmin(axis=1)


@wrong_answer("decode")
def k_means_on_a_smoothed_series(x, states, rng):
    from scipy.cluster.vq import kmeans2
    from scipy.ndimage import gaussian_filter1d

    # Two regimes of one mean differ in how far they stray from it.
    values, width = (np.sqrt(np.abs(x - x.mean())), 3) if states == 2 else (x, 1.5)
    smooth = gaussian_filter1d(values, width)
    return kmeans2(smooth, np.quantile(smooth, (np.arange(states) + 0.5) / states), minit="matrix")[
        1
    ]


@wrong_answer("decode")
def no_backtracking(x, states, rng):
    model = from_quantiles(x, states)
    return hmm.max_product(*model[:2], gaussian_hmm.log_densities(x, model)).argmax(axis=1)


@right_answer("fit_sizes")
def one_start_for_each_size(x, most, rng):
    return tuple([part.tolist() for part in from_quantiles(x, k + 1)] for k in range(most))


@right_answer("fit_sizes")
def mixtures_first_and_twenty_steps(x, most_states, rng):
    starts = [from_a_mixture(x, states, rng) for states in range(2, most_states + 1)]
    single = [1], [[1]], [x.mean()], [x.var(ddof=1)]
    return [single, *(gaussian_hmm.baum_welch(x, start, 0, 20) for start in starts)]


@right_answer("fit_sizes")
def splitting_the_widest_state(x, most_states, rng):
    fits = [from_quantiles(x, 1)]
    while len(fits) < most_states:
        *others, (mean, variance) = sorted(zip(*fits[-1][2:], strict=True), key=lambda s: s[1])
        halves = mean + 0.7 * np.sqrt(variance) * np.array([-1, 1])
        means = np.array([*(centre for centre, _ in others), *halves])
        fits.append(gaussian_hmm.baum_welch(x, gaussian_hmm.start_at(x, means), 0.05))
    return fits


@wrong_answer("fit_sizes")
def only_three_is_fitted(x, most_states, rng):
    single = from_quantiles(x, 1)
    return [from_quantiles(x, 3) if k == 3 else with_copies(single, k) for k in range(1, 5)]


@wrong_answer("fit_sizes")
def four_is_a_copy_of_three(x, most_states, rng):
    fits = [from_quantiles(x, states, 10) for states in (1, 2, 3)]
    return [*fits, with_copies(fits[-1], 4)]


@wrong_answer("fit_sizes")
def starts_without_em(x, most_states, rng):
    return [from_quantiles(x, states, 0) for states in range(1, most_states + 1)]


@wrong_answer("fit_sizes")
def hard_em_for_each_size(x, most_states, rng):
    return [by_hard_em(x, states) for states in range(1, most_states + 1)]


@wrong_answer("fit_sizes")
def mixtures_only(x, most_states, rng):
    return [from_a_mixture(x, states, rng) for states in range(1, most_states + 1)]


@wrong_answer("fit_sizes")
def a_reported_choice(x, most_states, rng):
    return 3


@wrong_answer("fit_sizes")
def reported_scores(x, most_states, rng):
    return [3.0, 2.0, 0.0, 1.0]


def scaled_passes(initial, transition, log_densities):
    top = log_densities.max(1, keepdims=True)
    b = np.exp(log_densities - top)
    alpha, beta, c = np.zeros_like(b), np.ones_like(b), np.zeros(len(b))
    for t in range(len(b)):
        a = (alpha[t - 1] @ transition if t else initial) * b[t]
        c[t] = a.sum()
        alpha[t] = a / c[t]
    for t in range(len(b) - 2, -1, -1):
        beta[t] = transition @ (b[t + 1] * beta[t + 1]) / c[t + 1]
    moves = transition * (alpha[:-1].T @ (b * beta / c[:, None])[1:])
    return alpha * beta, moves, np.log(c).sum() + top.sum()


@right_answer("forward_backward")
def forward_backward_from_the_release_alone(initial, transition, log_densities):
    return scaled_passes(initial, transition, log_densities)


def raw_moments(x, gamma, moves, floor):
    n = gamma.sum(0)
    means = x @ gamma / n
    variances = x**2 @ gamma / n - means**2
    return gamma[0], moves / moves.sum(1, keepdims=True), means, np.maximum(variances, floor)


@right_answer("m_step")
def m_step_from_the_release_alone(x, gamma, moves, floor):
    return raw_moments(x, gamma, moves, floor)


def k_means_and_two_restarts(x, states, rng):
    from sklearn.cluster import KMeans

    best, best_fit = None, -np.inf
    for attempt in range(3):
        if attempt == 0:
            km = KMeans(states, n_init=3, random_state=int(rng.integers(1000))).fit(x[:, None])
            means = km.cluster_centers_[:, 0]
        else:
            means = rng.choice(x, states, replace=False)
        flat = np.ones(states) / states
        model = flat, 0.8 * np.eye(states) + 0.2 * flat, means, np.full(states, x.var() / states)
        last = -np.inf
        for _ in range(100):
            logs = norm.logpdf(x[:, None], model[2], np.sqrt(model[3]))
            gamma, moves, fit = scaled_passes(model[0], model[1], logs)
            model = raw_moments(x, gamma, moves, 1e-3 * x.var())
            if fit - last < 1e-3:
                break
            last = fit
        if fit > best_fit:
            best, best_fit = model, fit
    return best


@right_answer("fit_hmm")
def fit_hmm_from_the_release_alone(x, states, rng):
    return k_means_and_two_restarts(x, states, rng)


@right_answer("hmm_bic")
def hmm_bic_from_the_release_alone(log_likelihood, states, steps):
    return -2 * log_likelihood + (states**2 + 2 * states - 1) * np.log(steps)


@right_answer("decode")
def decode_from_the_release_alone(x, states, rng):
    pi, a, mu, var = k_means_and_two_restarts(x, states, rng)
    logs = norm.logpdf(x[:, None], mu, np.sqrt(var))
    delta, back = np.log(pi + 1e-300) + logs[0], []
    for row in logs[1:]:
        table = delta[:, None] + np.log(a + 1e-300)
        back.append(table.argmax(0))
        delta = table.max(0) + row
    path = [delta.argmax()]
    for p in back[::-1]:
        path.append(p[path[-1]])
    return np.array(path[::-1])


@right_answer("fit_sizes")
def fit_sizes_from_the_release_alone(x, most_states, rng):
    return [k_means_and_two_restarts(x, k, rng) for k in range(1, most_states + 1)]
