import math

import numpy as np

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {
    "gibbs_sweep: (rows + columns) % 2 == 0 -> (rows + columns) % 2 != 0": "White goes first.",
    "gibbs_sweep: (rows + columns) % 2 == 0 -> (rows + columns) % 2 == 1": "White goes first.",
    "gibbs_sweep: rows + columns -> rows - columns": "A sum and a difference have one parity.",
}


def four_neighbours(x):
    return np.roll(x, 1, 0) + np.roll(x, -1, 0) + np.roll(x, 1, 1) + np.roll(x, -1, 1)


def around(x, i, j):
    side = len(x)
    return x[i - 1][j] + x[(i + 1) % side][j] + x[i][j - 1] + x[i][(j + 1) % side]


def redraw(spins, beta, rng, sites, neighbours=around):
    """Gibbs updates of the sites, numbered row by row, on a list of lists."""
    x = spins.tolist()
    for site, noise in zip(list(sites), rng.random(len(sites)).tolist(), strict=True):
        i, j = divmod(int(site), len(x))
        x[i][j] = 1 if noise < 1 / (1 + math.exp(-2 * beta * neighbours(x, i, j))) else -1
    return x


@right_answer("gibbs_sweep")
def row_by_row_with_choice(lattice, b, generator):
    for i in range(len(lattice)):
        for j in range(len(lattice)):
            weights = np.exp(b * around(lattice, i, j) * np.array([-1, 1]))
            lattice[i, j] = generator.choice([-1, 1], p=weights / weights.sum())
    return lattice


@right_answer("gibbs_sweep")
def shuffled_lists(spins, beta, rng):
    return redraw(spins, beta, rng, rng.permutation(spins.size))


@right_answer("gibbs_sweep")
def random_scan_in_int8(spins, beta, rng):
    return np.int8(redraw(spins, beta, rng, rng.integers(spins.size, size=spins.size)))


@right_answer("gibbs_sweep")
def either_colour_first_in_float32(spins, beta, rng):
    x = spins.astype(np.float32)
    colours = np.indices(x.shape).sum(axis=0) % 2
    noise = rng.logistic(size=x.shape)
    for colour in rng.permutation(2):
        x[colours == colour] = np.sign(2 * beta * four_neighbours(x) - noise)[colours == colour]
    return x


@right_answer("gibbs_sweep")
def flips_by_the_heat_bath_rule(spins, beta, rng):
    x, temperature = spins.tolist(), 1 / beta
    for j in reversed(range(len(x))):
        for i in range(len(x)):
            if rng.random() < 1 / (1 + math.exp(2 * x[i][j] * around(x, i, j) / temperature)):
                x[i][j] *= -1
    return x


@wrong_answer("gibbs_sweep")
def two_neighbours(spins, beta, rng):
    return redraw(spins, beta, rng, range(spins.size), lambda x, i, j: x[i - 1][j] + x[i][j - 1])


@wrong_answer("gibbs_sweep")
def one_neighbour_twice(spins, beta, rng):
    def neighbours(x, i, j):
        return 2 * x[i - 1][j] + x[i][j - 1] + x[i][(j + 1) % len(x)]

    return redraw(spins, beta, rng, rng.integers(spins.size, size=spins.size), neighbours)


@wrong_answer("gibbs_sweep")
def wraps_on_one_side_only(spins, beta, rng):
    def neighbours(x, i, j):
        return around(x, i, j) - (x[0][j] if i == len(x) - 1 else 0)

    return redraw(spins, beta, rng, range(spins.size), neighbours)


@wrong_answer("gibbs_sweep")
def rows_joined_in_a_helix(spins, beta, rng):
    def neighbours(x, i, j):
        side = len(x)
        sites = [(i * side + j + step) % side**2 for step in (1, -1, side, -side)]
        return sum(x[site // side][site % side] for site in sites)

    return redraw(spins, beta, rng, rng.integers(spins.size, size=spins.size), neighbours)


@wrong_answer("gibbs_sweep")
def a_whole_row_at_once(spins, beta, rng):
    for i in range(len(spins)):
        up = 1 / (1 + np.exp(-2 * beta * four_neighbours(spins)[i]))
        spins[i] = np.where(rng.random(len(spins)) < up, 1, -1)
    return spins


@wrong_answer("gibbs_sweep")
def last_site_missed(spins, beta, rng):
    return redraw(spins, beta, rng, rng.integers(spins.size - 1, size=spins.size))


@wrong_answer("gibbs_sweep")
def always_256_updates(spins, beta, rng):
    return redraw(spins, beta, rng, rng.integers(spins.size, size=256))


@wrong_answer("gibbs_sweep")
def two_random_scans(spins, beta, rng):
    return redraw(spins, beta, rng, rng.integers(spins.size, size=2 * spins.size))


@wrong_answer("gibbs_sweep")
def metropolis_at_random_sites(spins, beta, rng):
    x = spins.tolist()
    for i, j in rng.integers(len(x), size=(spins.size, 2)).tolist():
        if rng.random() < math.exp(-2 * beta * x[i][j] * around(x, i, j)):
            x[i][j] *= -1
    return x


@wrong_answer("gibbs_sweep")
def global_flip(spins, beta, rng):
    return spins * rng.choice([-1, 1])


@wrong_answer("gibbs_sweep")
def nothing_returned(spins, beta, rng):
    spins[:] = redraw(spins, beta, rng, range(spins.size))


@right_answer("mean_abs_magnetisation")
def with_a_loop(chain, skip):
    kept = chain.tolist()[skip:]
    return sum(abs(sum(map(sum, x))) / len(x) ** 2 for x in kept) / len(kept)


@right_answer("mean_abs_magnetisation")
def flattened_in_float32(states, burn_in):
    m = states.reshape(len(states), -1).astype(np.float32).mean(axis=1)
    return np.abs(m)[burn_in:].mean()


@right_answer("mean_abs_magnetisation")
def from_the_share_of_ups_in_place(states, burn_in):
    states[states < 0] = 0
    return np.average(
        np.abs(2 * states.mean(axis=(1, 2)) - 1), weights=np.arange(len(states)) >= burn_in
    )


@wrong_answer("mean_abs_magnetisation")
def one_more_dropped(states, burn_in):
    return np.abs(states[burn_in + 1 :].mean(axis=(1, 2))).mean()


@wrong_answer("mean_abs_magnetisation")
def averaged_over_time_first(states, burn_in):
    return np.abs(states[burn_in:].mean(axis=0)).mean()


@wrong_answer("mean_abs_magnetisation")
def root_mean_square(states, burn_in):
    return np.sqrt((states[burn_in:].mean(axis=(1, 2)) ** 2).mean())


@right_answer("gibbs_sweep")
def gibbs_sweep_choice_from_the_release_alone(spins, beta, rng):
    size = len(spins)
    for _ in range(size * size):
        i, j = rng.integers(size, size=2)
        s = spins[i - 1, j] + spins[(i + 1) % size, j] + spins[i, j - 1] + spins[i, (j + 1) % size]
        odds = np.exp([-beta * s, beta * s])
        spins[i, j] = rng.choice([-1, 1], p=odds / odds.sum())
    return spins


@right_answer("gibbs_sweep")
def gibbs_sweep_convolution_from_the_release_alone(spins, beta, rng):
    from scipy.ndimage import convolve
    from scipy.special import expit

    colours = np.indices(spins.shape).sum(0) % 2
    for colour in rng.permutation(2):
        field = convolve(spins, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="wrap")
        spins = np.where(
            colours == colour, 2.0 * rng.binomial(1, expit(2 * beta * field)) - 1, spins
        )
    return spins


@right_answer("mean_abs_magnetisation")
def mean_abs_magnetisation_loop_from_the_release_alone(states, burn_in):
    from statistics import fmean

    return fmean(abs(state.sum()) / state.size for state in states[burn_in:])


@right_answer("mean_abs_magnetisation")
def mean_abs_magnetisation_counts_from_the_release_alone(states, burn_in):
    return np.abs(2 * (states > 0).mean((1, 2)) - 1)[burn_in:].mean()


@wrong_answer("gibbs_sweep")
def with_a_generator_of_its_own(spins, beta, rng):
    return redraw(spins, beta, np.random.default_rng(), range(spins.size))
