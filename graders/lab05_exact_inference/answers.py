import functools
import itertools
import math

import numpy as np

from pgmlab.grading import right_answer, wrong_answer
from reference import elimination, hmm


@right_answer("combine")
def by_enumeration(factors, keep):
    states = {n: k for names, table in factors for n, k in zip(names, table.shape, strict=True)}
    result = np.zeros([states[name] for name in keep])
    for values in itertools.product(*map(range, states.values())):
        at = dict(zip(states, values, strict=True))
        terms = (table[tuple(at[name] for name in names)] for names, table in factors)
        result[tuple(at[name] for name in keep)] += math.prod(terms)
    return result.tolist()


@right_answer("combine")
def by_broadcasting_in_float32(factors, keep):
    axes = list(dict.fromkeys(keep + "".join(names for names, _ in factors)))
    product = np.float32(1)
    while factors:
        names, table = factors.pop()
        padded = table.reshape(table.shape + (1,) * (len(axes) - len(names))).astype(np.float32)
        product = product * np.moveaxis(padded, range(len(names)), [axes.index(n) for n in names])
    return product.sum(axis=tuple(range(len(keep), len(axes))))


@right_answer("combine")
def two_at_a_time(fs, out):
    def times(first, second):
        names = "".join(sorted(set(first[0] + second[0])))
        return names, np.einsum(f"{first[0]},{second[0]}->{names}", first[1], second[1])

    names, table = functools.reduce(times, fs)
    return np.einsum(names + "->" + out, table)


@wrong_answer("combine")
def constants_dropped(factors, keep):
    return elimination.combine([factor for factor in factors if factor[0]], keep)


@wrong_answer("combine")
def one_factor_for_each_scope(factors, keep):
    return elimination.combine(list(dict(factors).items()), keep)


@right_answer("variable_elimination")
def evidence_as_indicators(combine, factors, query, evidence, order):
    for name, value in evidence.items():
        states = next(table.shape[names.index(name)] for names, table in factors if name in names)
        factors.append((name, np.eye(states)[value]))
    sizes = []
    for variable in order:
        touching = [factor for factor in factors if variable in factor[0]]
        keep = "".join(sorted(set().union(*(names for names, _ in touching)) - {variable}))
        new = keep, combine(touching, keep)
        factors[:] = [factor for factor in factors if variable not in factor[0]] + [new]
        sizes.append(new[1].size)
    law = combine(factors, query)
    return [(law / law.sum()).tolist(), np.array(sizes)]


@right_answer("variable_elimination")
def with_buckets_in_float32(multiply, factors, query, evidence, order):
    buckets = {name: [] for name in order + query}

    def place(names, table):
        if names:
            buckets[next(name for name in buckets if name in names)].append((names, table))

    for names, table in factors:
        for name, value in evidence.items():
            if name in names:
                table, names = np.take(table, value, names.index(name)), names.replace(name, "")
        place(names, table.astype(np.float32))
    sizes = ()
    for name in order:
        keep = "".join(dict.fromkeys("".join(n for n, _ in buckets[name]))).replace(name, "")
        table = multiply(buckets[name], keep)
        place(keep, table / table.max())
        sizes += (math.prod(table.shape),)
    law = multiply(buckets[query], query)
    return law / sum(law), sizes


@right_answer("variable_elimination")
def without_the_given_combine(combine, factors, query, evidence, order):
    print("eliminating", order)
    return elimination.variable_elimination(factors, query, evidence, order)


@wrong_answer("variable_elimination")
def whole_joint_at_once(combine, factors, query, evidence, order):
    law = combine(elimination.observe(factors, evidence), query)
    return law / law.sum(), elimination.variable_elimination(factors, query, evidence, order).sizes


@wrong_answer("variable_elimination")
def axes_not_renumbered_after_observing(combine, factors, query, evidence, order):
    fixed = []
    for names, table in factors:
        free = "".join(name for name in names if name not in evidence)
        for name in (name for name in names if name in evidence):
            table = np.take(
                table, evidence[name], min(names.index(name), table.ndim - 1), mode="clip"
            )
        fixed.append((free, table if free else np.array(1.0)))
    return elimination.variable_elimination(fixed, query, {}, order)


@wrong_answer("variable_elimination")
def one_observation_for_each_factor(combine, factors, query, evidence, order):
    fixed = []
    for names, table in factors:
        first = dict([(name, evidence[name]) for name in names if name in evidence][:1])
        free = "".join(name for name in names if name not in evidence)
        fixed.append((free, combine(elimination.observe([(names, table)], first), free)))
    return elimination.variable_elimination(fixed, query, {}, order)


@wrong_answer("variable_elimination")
def order_reversed_when_short(combine, factors, query, evidence, order):
    order = order[::-1] if len(order) < 10 else order
    return elimination.variable_elimination(factors, query, evidence, order)


@wrong_answer("variable_elimination")
def pgmpy_itself(combine, factors, query, evidence, order):
    from pgmpy.factors.discrete import DiscreteFactor as Table

    law, sizes = elimination.variable_elimination(factors, query, evidence, order)
    return Table([query], law.shape, law).normalize(inplace=False).values, sizes


@right_answer("sum_product")
def both_kinds_in_parallel(combine, factors, rounds):
    down = {
        (f, v): np.ones(t.shape[i]) for f, (n, t) in enumerate(factors) for i, v in enumerate(n)
    }
    up = dict(down)

    def product(v, but=None):
        heard = [m for (g, u), m in down.items() if u == v and g != but]
        return np.prod(heard, axis=0) if heard else np.ones_like(down[but, v])

    def sent(f, v):
        message = combine([factors[f]] + [(u, up[f, u]) for u in factors[f][0] if u != v], v)
        return message / message.sum()

    for _ in range(rounds):
        up, down = {(f, v): product(v, f) for f, v in up}, {edge: sent(*edge) for edge in down}
    return {v: (product(v) / product(v).sum()).tolist() for _, v in down}


@right_answer("sum_product")
def dividing_beliefs_in_float32(combine, factors, rounds):
    belief = {v: np.ones(t.shape[i], np.float32) for n, t in factors for i, v in enumerate(n)}
    sent = [dict.fromkeys(names, 1) for names, _ in factors]
    for _ in range(rounds):
        for factor, own in zip(factors[::-1], sent[::-1], strict=True):
            cavity = {v: belief[v] / own[v] for v in own}
            for v in own:
                message = combine([factor, *((u, cavity[u]) for u in own if u != v)], v)
                own[v] = (message / message.sum()).astype(np.float32)
                belief[v] = cavity[v] * own[v] / (cavity[v] @ own[v])
    return belief


@right_answer("sum_product")
def by_recursion_on_the_round(combine, factors, rounds):
    def heard(v, t, but=None):
        senders = [g for g, (names, _) in enumerate(factors) if v in names and g != but]
        return [(v, message(g, v, t)) for g in senders] if t else []

    @functools.cache
    def message(f, v, t):
        incoming = [m for u in factors[f][0] if u != v for m in heard(u, t - 1, f)]
        return hmm.normalise_rows(combine([factors[f], *incoming], v))

    variables = sorted(elimination.variables_of(factors))
    return {v: hmm.normalise_rows(combine(heard(v, rounds), v)) for v in variables}


@wrong_answer("sum_product")
def exact_marginals_everywhere(combine, factors, rounds):
    scopes, tables = ",".join(names for names, _ in factors), [table for _, table in factors]
    return {
        v: hmm.normalise_rows(np.einsum(f"{scopes}->{v}", *tables, optimize="greedy"))
        for v in elimination.variables_of(factors)
    }


@right_answer("viterbi")
def last_of_tied_states_in_lists(pi, a, b, xs):
    def log(p):
        return math.log(p) if p else -math.inf

    best = [(log(pi[k]) + log(b[k][xs[0]]), [k]) for k in range(len(pi))]
    for x in xs[1:]:
        best = [
            max((s + log(a[z[-1]][k]) + log(b[k][x]), [*z, k]) for s, z in best)
            for k in range(len(pi))
        ]
    return max(best)[1]


@right_answer("viterbi")
def from_the_end_rescaled_in_float32(initial, transition, emission, obs):
    ahead = emission.T[obs].astype(np.float32)
    for t in reversed(range(len(obs) - 1)):
        ahead[t] *= (transition * ahead[t + 1]).max(axis=1)
        ahead[t] /= ahead[t].max()
    path = np.zeros(len(obs))
    for t, row in enumerate(ahead):
        path[t] = np.argmax((transition[int(path[t - 1])] if t else initial) * row)
    return path


@right_answer("viterbi")
def with_a_tiny_constant_in_place(initial, transition, emission, obs):
    for table in (initial, transition, emission):
        table += 1e-300
    return tuple(hmm.viterbi(initial, transition, emission, obs).states)


@right_answer("viterbi")
def hmmlearn_imported_but_not_called(initial, transition, emission, obs):
    import hmmlearn  # noqa: F401

    return hmm.viterbi(initial, transition, emission, obs).states


@wrong_answer("viterbi")
def hmmlearn_itself(initial, transition, emission, obs):
    from hmmlearn.hmm import CategoricalHMM as Mine

    model = Mine(len(initial))
    model.startprob_, model.transmat_, model.emissionprob_ = initial, transition, emission
    return model.predict(obs[:, None])


@wrong_answer("viterbi")
def hmmlearn_through_its_compiled_core(initial, transition, emission, obs):
    from hmmlearn._hmmc import viterbi as decode

    return decode(initial, transition, np.log(emission).T[obs])[1]


@wrong_answer("viterbi")
def best_state_of_each_marginal(initial, transition, emission, obs):
    return hmm.forward_backward(initial, transition, np.log(emission).T[obs]).gamma.argmax(axis=1)


@wrong_answer("viterbi")
def max_marginals_that_mix_tied_paths(initial, transition, emission, obs):
    ahead = np.zeros((len(obs), len(initial)))
    for t in reversed(range(len(obs) - 1)):
        ahead[t] = (np.log(transition * emission[:, obs[t + 1]]) + ahead[t + 1]).max(axis=1)
    return (hmm.log_best_joints(initial, transition, emission, obs) + ahead).argmax(axis=1)


@wrong_answer("viterbi")
def log_of_zero_taken_as_zero(initial, transition, emission, obs):
    tables = (np.where(table > 0, table, 1) for table in (initial, transition, emission))
    return hmm.viterbi(*tables, obs).states


@wrong_answer("viterbi")
def zeros_floored_at_a_thousandth(initial, transition, emission, obs):
    tables = (np.where(table > 0, table, 1e-3) for table in (initial, transition, emission))
    return hmm.viterbi(*tables, obs).states


@wrong_answer("viterbi")
def the_usual_epsilon_in_the_logarithms(initial, transition, emission, obs):
    return hmm.viterbi(initial + 1e-15, transition + 1e-15, emission + 1e-15, obs).states


@wrong_answer("viterbi")
def only_the_initial_law_floored(initial, transition, emission, obs):
    return hmm.viterbi(initial + 1e-5, transition, emission, obs).states


@wrong_answer("viterbi")
def pointers_one_step_late(initial, transition, emission, obs):
    states = hmm.viterbi(initial, transition, emission, obs).states
    return np.r_[states[1:], states[-1]]


@wrong_answer("viterbi")
def pointers_late_without_logarithms(initial, transition, emission, obs):
    delta, pointers = initial * emission[:, obs[0]], []
    for symbol in obs[1:]:
        delta = (delta[:, None] * transition).max(axis=0) * emission[:, symbol]
        pointers.append((delta[:, None] * transition).argmax(axis=0))
    path = [delta.argmax()]
    for row in pointers[::-1]:
        path.append(row[path[-1]])
    return path[::-1]


@wrong_answer("viterbi")
def states_counted_from_the_end(initial, transition, emission, obs):
    return hmm.viterbi(initial, transition, emission, obs).states - len(initial)


@right_answer("pair_posteriors")
def step_by_step(a, b, x, forward, backward):
    tables = [
        np.diag(forward[t]) @ a @ np.diag(b[:, x[t + 1]] * backward[t + 1])
        for t in range(len(x) - 1)
    ]
    return [(table / table.sum()).tolist() for table in tables]


@right_answer("pair_posteriors")
def marginal_times_backward_kernel(transition, emission, obs, alpha, beta):
    beta *= alpha
    beta /= beta.sum(axis=1, keepdims=True)
    return np.einsum("tj,jk,tk->tjk", alpha[:-1], transition, beta[1:] / (alpha[:-1] @ transition))


@right_answer("pair_posteriors")
def by_softmax_in_float32(transition, emission, obs, alpha, beta):
    from scipy.special import softmax

    ahead = np.log(emission[:, obs].T * beta)[1:, None]
    logs = np.log(alpha)[:-1, :, None] + np.log(transition) + ahead
    return softmax(logs.astype(np.float32), axis=(1, 2))


@wrong_answer("pair_posteriors")
def states_taken_as_independent(transition, emission, obs, alpha, beta):
    gamma = hmm.posterior(alpha, beta)
    return gamma[:-1, :, None] * gamma[1:, None, :]


@right_answer("reestimate")
def with_the_sums_of_gamma(g, xi, x, v):
    states = range(g.shape[1])
    transition = [[xi[:, j, k].sum() / g[:-1, j].sum() for k in states] for j in states]
    emission = [[g[x == s, k].sum() / g[:, k].sum() for s in range(v)] for k in states]
    return [list(g[0]), transition, emission]


@right_answer("reestimate")
def with_bincount_in_float32(gamma, xi, obs, symbols):
    emitted = np.array([np.bincount(obs, column, symbols) for column in gamma.T])
    counts = xi[0].sum(axis=1), xi.sum(axis=0), emitted
    return tuple(hmm.normalise_rows(table.astype(np.float32)) for table in counts)


@right_answer("reestimate")
def accumulated_in_place(gamma, xi, obs, symbols):
    initial, emission = gamma[0].copy(), np.zeros((symbols, gamma.shape[1]))
    xi /= gamma[:-1].sum(axis=0)[:, None]
    gamma /= gamma.sum(axis=0)
    np.add.at(emission, obs, gamma)
    return initial, sum(xi), emission.T


@right_answer("combine")
def combine_from_the_release_alone(factors, keep):
    spec = ",".join(names for names, _ in factors) + "->" + keep
    return np.einsum(spec, *[table for _, table in factors])


@right_answer("variable_elimination")
def variable_elimination_from_the_release_alone(combine, factors, query, evidence, order):
    pool = []
    for names, table in factors:
        for v, state in evidence.items():
            if v in names:
                table = np.take(table, state, axis=names.index(v))
                names = names.replace(v, "")
        pool.append((names, table))
    sizes = []
    for v in order:
        used = [f for f in pool if v in f[0]]
        pool = [f for f in pool if v not in f[0]]
        keep = "".join(set("".join(f[0] for f in used)) - {v})
        new = combine(used, keep)
        sizes.append(new.size)
        pool.append((keep, new))
    law = combine(pool, query)
    law /= law.sum()
    return law, sizes


@right_answer("sum_product")
def sum_product_from_the_release_alone(combine, factors, rounds):
    msg = {}
    for i, (names, table) in enumerate(factors):
        for v, k in zip(names, table.shape, strict=True):
            msg[i, v] = np.ones(k) / k
    for _ in range(rounds):
        new = {}
        for i, v in msg:
            incoming = [
                (u, m) for (j, u), m in msg.items() if j != i and u != v and u in factors[i][0]
            ]
            out = combine([factors[i], *incoming], v)
            out /= out.sum()
            new[i, v] = out
        msg = new
    beliefs = {}
    for (_, v), m in msg.items():
        beliefs[v] = beliefs.get(v, 1) * m
    return {v: b / b.sum() for v, b in beliefs.items()}


@right_answer("viterbi")
def viterbi_from_the_release_alone(initial, transition, emission, obs):
    delta = initial * emission[:, obs[0]]
    back = []
    for x in obs[1:]:
        table = (delta / delta.max())[:, None] * transition
        back.append(table.argmax(0))
        delta = table.max(0) * emission[:, x]
    path = [delta.argmax()]
    for pointers in back[::-1]:
        path.append(pointers[path[-1]])
    return path[::-1]


@right_answer("pair_posteriors")
def pair_posteriors_from_the_release_alone(transition, emission, obs, alpha, beta):
    out = []
    for t in range(len(obs) - 1):
        m = np.outer(alpha[t], emission[:, obs[t + 1]] * beta[t + 1]) * transition
        out.append(m / m.sum())
    return np.array(out)


@right_answer("reestimate")
def reestimate_from_the_release_alone(gamma, xi, obs, symbols):
    a = xi.sum(0) / gamma[:-1].sum(0)[:, None]
    b = np.stack([gamma[obs == v].sum(0) for v in range(symbols)], axis=1)
    return gamma[0], a, b / gamma.sum(0)[:, None]


@wrong_answer("sum_product")
def namesakes_left_out(combine, factors, rounds):
    msg = {}
    for i, (names, table) in enumerate(factors):
        for v, k in zip(names, table.shape, strict=True):
            msg[i, v] = np.ones(k) / k
    for _ in range(rounds):
        new = {}
        for i, v in msg:
            incoming = [
                (u, m)
                for (j, u), m in msg.items()
                if factors[j][0] != factors[i][0] and u != v and u in factors[i][0]
            ]
            out = combine([factors[i], *incoming], v)
            out /= out.sum()
            new[i, v] = out
        msg = new
    beliefs = {}
    for (_, v), m in msg.items():
        beliefs[v] = beliefs.get(v, 1) * m
    return {v: b / b.sum() for v, b in beliefs.items()}


EQUIVALENT_MUTANTS = {"reestimate: xi.sum -> xi.mean": "The rows are normalised afterwards."}
