import math

import numpy as np
from scipy.linalg import qr, solve_triangular

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = dict.fromkeys(
    [
        "least_squares: design.T @ y -> design.T @ y.T",
        "least_squares: design @ solution -> design @ solution.T",
    ],
    "A vector is its own transpose.",
) | {"seeding_probabilities: np.sum -> np.mean": "The factor 1 / d cancels in the normalisation."}


@right_answer("gaussian_mle")
def with_numpy_cov(points):
    return [np.average(points, axis=0), np.cov(points, rowvar=False, ddof=0)]


@right_answer("gaussian_mle")
def from_raw_moments_in_float32(x):
    x = x.astype(np.float32)
    return x.mean(0), x.T @ x / len(x) - np.outer(x.mean(0), x.mean(0))


@right_answer("gaussian_mle")
def centred_in_place_as_lists(x):
    mean = sum(x) / len(x)
    x -= mean
    return mean.tolist(), (sum(np.outer(row, row) for row in x) / len(x)).tolist()


@wrong_answer("gaussian_mle")
def correlations(x):
    return x.mean(axis=0), np.corrcoef(x.T)


@wrong_answer("gaussian_mle")
def centred_on_the_grand_mean(x):
    return x.mean(axis=0), (x - x.mean()).T @ (x - x.mean()) / len(x)


@right_answer("least_squares")
def by_centring_in_place(x, y):
    x_mean, y_mean = x.mean(axis=0), y.mean()
    x -= x_mean
    y -= y_mean
    slopes = np.linalg.pinv(x) @ y
    return slopes.tolist(), y_mean - x_mean @ slopes, np.var(y - x @ slopes)


@right_answer("least_squares")
def by_qr_in_float32(x, y):
    q, r = qr(np.c_[np.ones(len(x)), x].astype(np.float32), mode="economic")
    solution = solve_triangular(r, q.T @ y.astype(np.float32))
    return solution[1:], solution[0], np.mean((y - q @ (q.T @ y)) ** 2)


@right_answer("least_squares")
def by_conditioning_a_gaussian(inputs, outputs):
    cov = np.cov(np.c_[inputs, outputs].T, bias=True)
    slopes = np.linalg.inv(cov[:-1, :-1]) @ cov[:-1, -1]
    return slopes, np.mean(outputs - inputs @ slopes), cov[-1, -1] - slopes @ cov[:-1, -1]


@wrong_answer("least_squares")
def one_feature_at_a_time(x, y):
    slopes = (y - y.mean()) @ x / len(x) / x.var(axis=0)
    return slopes, np.mean(y - x @ slopes), np.var(y - x @ slopes)


@wrong_answer("least_squares")
def intercept_fitted_afterwards(x, y):
    slopes = np.linalg.pinv(x) @ y
    return slopes, np.mean(y - x @ slopes), np.var(y - x @ slopes)


@wrong_answer("least_squares")
def with_scikit_learn(x, y):
    from sklearn.linear_model import LinearRegression

    fit = LinearRegression().fit(x, y)
    return fit.coef_, fit.intercept_, np.var(y - fit.predict(x))


@right_answer("lloyd")
def with_loops_and_lists(points, start, count):
    def nearest(point):
        return min(range(len(centres)), key=lambda k: math.dist(point, centres[k]))

    points, centres = points.tolist(), start.tolist()
    for _ in range(count):
        labels = [nearest(point) for point in points]
        for k in range(len(centres)):
            if own := [point for point, label in zip(points, labels, strict=True) if label == k]:
                centres[k] = [sum(column) / len(own) for column in zip(*own, strict=True)]
    distortion = sum(math.dist(point, centres[nearest(point)]) ** 2 for point in points)
    return centres, [nearest(point) for point in points], distortion


@right_answer("lloyd")
def one_hot_in_float32(x, centres, steps):
    x, centres = x.astype(np.float32), centres.astype(np.float32)
    for step in range(steps + 1):
        labels = np.argmin((centres**2).sum(1) - 2 * x @ centres.T, axis=1)
        members = np.eye(len(centres), dtype=np.float32)[labels]
        counts = members.sum(0)[:, None]
        if step < steps:
            centres = np.where(counts > 0, members.T @ x / np.maximum(counts, 1), centres)
    return centres, labels, np.sum((x - centres[labels]) ** 2)


@right_answer("lloyd")
def in_place_and_stopping_early(x, centres, steps):
    labels = np.linalg.norm(x - centres[:, None], axis=-1).argmin(0)
    for _ in range(steps):
        before = centres.copy()
        for k in set(labels):
            centres[k] = x[labels == k].mean(0)
        labels = np.linalg.norm(x - centres[:, None], axis=-1).argmin(0)
        if np.allclose(before, centres):
            break
    return centres, labels, np.linalg.norm(x - centres[labels]) ** 2


@wrong_answer("lloyd")
def mean_of_nothing(x, centres, steps):
    for _ in range(steps):
        labels = np.linalg.norm(x - centres[:, None], axis=-1).argmin(0)
        centres = np.array([x[labels == k].mean(0) for k in range(len(centres))])
    distances = np.linalg.norm(x - centres[:, None], axis=-1)
    return centres, distances.argmin(0), np.sum(distances.min(0) ** 2)


@wrong_answer("lloyd")
def city_block_labels(x, centres, steps):
    labels = np.abs(x - centres[:, None]).sum(-1).argmin(0)
    for _ in range(steps):
        for k in set(labels):
            centres[k] = x[labels == k].mean(0)
        labels = np.abs(x - centres[:, None]).sum(-1).argmin(0)
    return centres, labels, np.sum((x - centres[labels]) ** 2)


@wrong_answer("lloyd")
def city_block_labels_and_idle_centres_zeroed(x, centres, steps):
    for _ in range(steps):
        members = np.eye(len(centres))[np.abs(x - centres[:, None]).sum(-1).argmin(0)]
        centres = members.T @ x / np.maximum(members.sum(0), 1)[:, None]
    labels = np.abs(x - centres[:, None]).sum(-1).argmin(0)
    return centres, labels, np.sum((x - centres[labels]) ** 2)


@wrong_answer("lloyd")
def at_most_ten_steps(x, centres, steps):
    labels = np.linalg.norm(x - centres[:, None], axis=-1).argmin(0)
    for _ in range(min(steps, 10)):
        for k in set(labels):
            centres[k] = x[labels == k].mean(0)
        labels = np.linalg.norm(x - centres[:, None], axis=-1).argmin(0)
    return centres, labels, np.sum((x - centres[labels]) ** 2)


@wrong_answer("lloyd")
def with_scipys_kmeans(x, centres, steps):
    from scipy.cluster.vq import kmeans2, vq

    centres, _ = kmeans2(x, centres, steps, minit="matrix")
    labels, distances = vq(x, centres)
    return centres, labels, distances @ distances


@right_answer("seeding_probabilities")
def point_by_point(points, chosen):
    squares = [min(math.dist(point, centre) for centre in chosen) ** 2 for point in points]
    return [square / sum(squares) for square in squares]


@right_answer("seeding_probabilities")
def expanded_in_float32(x, centres):
    x, centres = x.astype(np.float32), centres.astype(np.float32)
    squares = ((x**2).sum(1)[:, None] - 2 * x @ centres.T + (centres**2).sum(1)).clip(0).min(1)
    return squares / squares.sum()


@right_answer("seeding_probabilities")
def with_a_running_minimum(x, centres):
    best = np.full(len(x), np.inf)
    for centre in centres:
        np.minimum(best, np.linalg.norm(x - centre, axis=1) ** 2, out=best)
    return best / best.sum()


@wrong_answer("seeding_probabilities")
def squared_twice(x, centres):
    squares = np.sum((x[:, None] - centres) ** 2, axis=2).min(axis=1) ** 2
    return squares / squares.sum()


@right_answer("seed_centres")
def by_inverse_cdf_as_lists(points, count, law, generator):
    chosen = [points[int(generator.random() * len(points))].tolist()]
    for _ in range(count - 1):
        row = np.searchsorted(np.cumsum(law(points, chosen)), generator.random())
        chosen.append(points[row].tolist())
    return chosen


@right_answer("seed_centres")
def by_a_race_in_row_order_and_float32(x, k, probabilities, rng):
    taken = np.arange(len(x)) == rng.integers(len(x))
    while taken.sum() < k:
        taken[np.argmax(probabilities(x, x[taken]) / rng.exponential(size=len(x)))] = True
    return x[taken].astype(np.float32)


@right_answer("seed_centres")
def shuffled_in_place_with_its_own_distances(x, k, probabilities, rng):
    rng.shuffle(x)
    centres, nearest = np.tile(x[0], (k, 1)), np.inf
    for j in range(1, k):
        nearest = np.minimum(nearest, np.sum((x - centres[j - 1]) ** 2, axis=1))
        centres[j] = x[rng.multinomial(1, nearest / nearest.sum()).argmax()]
    return centres


@wrong_answer("seed_centres")
def seeded_afresh(x, k, probabilities, rng):
    rng = np.random.default_rng(0)
    rows = [rng.integers(len(x))]
    while len(rows) < k:
        rows.append(rng.choice(len(x), p=probabilities(x, x[rows])))
    return x[rows]


@wrong_answer("seed_centres")
def from_the_global_generator(x, k, probabilities, rng):
    rows = [np.random.randint(len(x))]
    while len(rows) < k:
        rows.append(rng.choice(len(x), p=probabilities(x, x[rows])))
    return x[rows]


@wrong_answer("seed_centres")
def last_point_never_first(x, k, probabilities, rng):
    rows = [rng.integers(len(x) - 1)]
    while len(rows) < k:
        rows.append(rng.choice(len(x), p=probabilities(x, x[rows])))
    return x[rows]


@wrong_answer("seed_centres")
def later_centres_drawn_together(x, k, probabilities, rng):
    first = rng.integers(len(x))
    return x[[first, *rng.choice(len(x), k - 1, replace=False, p=probabilities(x, x[[first]]))]]


@wrong_answer("seed_centres")
def unfilled_rows_taken_for_centres(x, k, probabilities, rng):
    centres = np.zeros((k, x.shape[1]))
    centres[0] = rng.choice(x)
    for j in range(1, k):
        centres[j] = rng.choice(x, p=probabilities(x, centres))
    return centres


@wrong_answer("seed_centres")
def drawn_by_plain_distance(x, k, probabilities, rng):
    rows = [rng.integers(len(x))]
    while len(rows) < k:
        roots = np.sqrt(probabilities(x, x[rows]))
        rows.append(rng.choice(len(x), p=roots / roots.sum()))
    return x[rows]


@wrong_answer("seed_centres")
def better_of_two_draws(x, k, probabilities, rng):
    rows = [rng.integers(len(x))]
    while len(rows) < k:
        p = probabilities(x, x[rows])
        rows.append(max(rng.choice(len(x), 2, p=p), key=lambda row: p[row]))
    return x[rows]


@right_answer("gaussian_mle")
def gaussian_mle_from_the_release_alone(x):
    return x.mean(0), np.cov(x.T, bias=True)


@right_answer("least_squares")
def least_squares_from_the_release_alone(x, y):
    a = np.c_[x, np.ones(len(x))]
    v = np.linalg.inv(a.T @ a) @ a.T @ y
    return v[:-1], v[-1], np.var(y - a @ v)


@right_answer("lloyd")
def lloyd_from_the_release_alone(x, centres, steps):
    def nearest():
        return [int(np.argmin(np.linalg.norm(centres - p, axis=1))) for p in x]

    for _ in range(steps):
        labels = np.array(nearest())
        for k in set(labels):
            centres[k] = x[labels == k].mean(0)
    labels = nearest()
    return centres, labels, ((x - centres[labels]) ** 2).sum()


@right_answer("seeding_probabilities")
def seeding_probabilities_from_the_release_alone(x, centres):
    d = np.min([np.linalg.norm(x - c, axis=1) for c in centres], axis=0) ** 2
    return d / d.sum()


@right_answer("seed_centres")
def seed_centres_from_the_release_alone(x, k, probabilities, rng):
    rng.shuffle(x)
    chosen = [x[0]]
    while len(chosen) < k:
        chosen.append(x[rng.multinomial(1, probabilities(x, chosen)).argmax()])
    return np.array(chosen)
