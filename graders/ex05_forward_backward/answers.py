import math

import numpy as np
from scipy.special import logsumexp

from pgmlab.grading import right_answer, wrong_answer


@right_answer("forward")
def forward_with_lists(pi, a, b, x):
    states = range(len(pi))
    rows = [[pi[k] * b[k][x[0]] for k in states]]
    for symbol in x[1:]:
        rows.append([b[k][symbol] * sum(rows[-1][j] * a[j][k] for j in states) for k in states])
    return rows


@right_answer("forward")
def forward_in_logs(initial, transition, emission, obs):
    rows = [np.log(initial * emission[:, obs[0]])]
    for symbol in obs[1:]:
        arriving = logsumexp(rows[-1][:, None] + np.log(transition), axis=0)
        rows.append(arriving + np.log(emission[:, symbol]))
    return np.exp(rows)


@right_answer("forward")
def forward_in_place_in_float32(initial, transition, emission, obs):
    alpha = emission.T[obs].astype(np.float32)
    initial *= alpha[0]
    alpha[0] = initial
    for t in range(1, len(obs)):
        alpha[t] *= transition.T.astype(np.float32) @ alpha[t - 1]
    return alpha


@wrong_answer("forward")
def forward_rounded(initial, transition, emission, obs):
    rows = [initial * emission[:, obs[0]]]
    for symbol in obs[1:]:
        rows.append(rows[-1] @ transition * emission[:, symbol])
    return np.round(rows, 8)


@wrong_answer("forward")
def emits_before_moving(initial, transition, emission, obs):
    rows = [initial * emission[:, obs[0]]]
    for symbol in obs[1:]:
        rows.append((rows[-1] * emission[:, symbol]) @ transition)
    return rows


@wrong_answer("forward")
def always_from_the_first_row(initial, transition, emission, obs):
    first = initial * emission[:, obs[0]]
    return [first, *(first @ transition * emission[:, symbol] for symbol in obs[1:])]


@right_answer("backward")
def backward_with_lists(a, b, x):
    states = range(len(a))
    rows = [[1 for _ in states]]
    for symbol in reversed(x[1:]):
        rows.insert(0, [sum(a[j][k] * b[k][symbol] * rows[0][k] for k in states) for j in states])
    return rows


@right_answer("backward")
def backward_by_matrix_products(transition, emission, obs):
    product, rows = np.eye(len(transition)), []
    for symbol in obs[::-1]:
        rows.append(product.sum(axis=1))
        product = transition @ np.diag(emission[:, symbol]) @ product
    return np.flipud(rows)


@right_answer("backward")
def backward_in_float32(transition, emission, obs):
    beta = np.ones((len(obs), len(transition)), np.float32)
    for t in range(len(obs) - 1, 0, -1):
        beta[t - 1] = np.einsum("jk,k,k->j", transition, emission[:, obs[t]], beta[t])
    return beta


@wrong_answer("backward")
def loop_runs_forwards(transition, emission, obs):
    beta = np.ones((len(obs), len(transition)))
    for t in range(len(obs) - 1):
        beta[t] = transition @ (emission[:, obs[t + 1]] * beta[t + 1])
    return beta


@wrong_answer("backward")
def first_row_never_reached(transition, emission, obs):
    beta = np.ones((len(obs), len(transition)))
    for t in range(len(obs) - 2, 0, -1):
        beta[t] = transition @ (emission[:, obs[t + 1]] * beta[t + 1])
    return beta


@right_answer("posterior")
def over_the_likelihood(alpha, beta):
    return alpha * beta / alpha[-1].sum()


@right_answer("posterior")
def posterior_in_place(alpha, beta):
    alpha *= beta
    alpha /= alpha[0].sum()
    return alpha.astype(np.float32)


@right_answer("posterior")
def posterior_with_lists(alpha, beta):
    return [list(a * b / np.dot(a, b)) for a, b in zip(alpha, beta, strict=True)]


@wrong_answer("posterior")
def epsilon_swamps_the_likelihood(alpha, beta):
    return alpha * beta / ((alpha * beta).sum(axis=1, keepdims=True) + 1e-10)


@wrong_answer("posterior")
def a_smaller_epsilon_swamps_it_too(alpha, beta):
    return alpha * beta / (alpha[-1].sum() + 1e-12)


@right_answer("log_likelihood")
def with_logaddexp(initial, transition, emission, obs):
    log_alpha = np.log(initial * emission[:, obs[0]])
    for symbol in obs[1:]:
        log_alpha = np.logaddexp.reduce(log_alpha + np.log(transition).T, axis=1)
        log_alpha += np.log(emission[:, symbol])
    return np.logaddexp.reduce(log_alpha)


@right_answer("log_likelihood")
def scipy_for_every_state(initial, transition, emission, obs):
    log_alpha = np.log(initial * emission[:, obs[0]])
    for symbol in obs[1:]:
        arriving = [logsumexp(log_alpha + np.log(column)) for column in transition.T]
        log_alpha = arriving + np.log(emission[:, symbol])
    return logsumexp(log_alpha)


@right_answer("log_likelihood")
def backwards_scaled_by_the_largest(initial, transition, emission, obs):
    beta, logs = np.ones(len(initial)), []
    for symbol in obs[:0:-1]:
        beta = transition @ (emission[:, symbol] * beta)
        logs.append(math.log(beta.max()))
        beta /= beta.max()
    return sum(logs) + math.log(initial * emission[:, obs[0]] @ beta)


@right_answer("log_likelihood")
def scaled_in_float32(initial, transition, emission, obs):
    law, transition, emission = (a.astype(np.float32) for a in (initial, transition, emission))
    total = np.float32(0)
    for symbol in obs:
        law = law * emission[:, symbol]
        total += np.log(law.sum())
        law = law / law.sum() @ transition
    return total


@wrong_answer("log_likelihood")
def floor_hides_the_underflow(initial, transition, emission, obs):
    alpha = initial * emission[:, obs[0]]
    for symbol in obs[1:]:
        alpha = alpha @ transition * emission[:, symbol]
    return np.log(alpha.sum() + 1e-300)


@wrong_answer("log_likelihood")
def extended_precision_only_delays_it(initial, transition, emission, obs):
    alpha = (initial * emission[:, obs[0]]).astype(np.longdouble)
    for symbol in obs[1:]:
        alpha = alpha @ transition * emission[:, symbol]
    return float(np.log(alpha.sum()))


@wrong_answer("log_likelihood")
def symbols_taken_as_independent(initial, transition, emission, obs):
    total = 0
    for symbol in obs:
        total += np.log(initial @ emission[:, symbol])
        initial = initial @ transition
    return total


@right_answer("forward")
def forward_lists_from_the_release_alone(initial, transition, emission, obs):
    states = range(len(initial))
    alpha = [[initial[k] * emission[k][obs[0]] for k in states]]
    for v in obs[1:]:
        last = alpha[-1]
        alpha.append(
            [emission[k][v] * sum(last[j] * transition[j][k] for j in states) for k in states]
        )
    return alpha


@right_answer("forward")
def forward_in_place_from_the_release_alone(initial, transition, emission, obs):
    alpha = emission.T[obs]
    for row in alpha:
        row *= initial
        initial[:] = row @ transition
    return alpha


@right_answer("backward")
def backward_lists_from_the_release_alone(transition, emission, obs):
    beta = [[1] * len(transition)]
    for v in obs[:0:-1]:
        beta.insert(0, [sum(row * emission[:, v] * beta[0]) for row in transition])
    return beta


@right_answer("backward")
def backward_logs_from_the_release_alone(transition, emission, obs):

    logs = np.zeros((len(obs), len(transition)))
    for t in reversed(range(len(obs) - 1)):
        logs[t] = logsumexp(np.log(transition * emission[:, obs[t + 1]]) + logs[t + 1], axis=1)
    return np.exp(logs)


@right_answer("posterior")
def posterior_in_place_from_the_release_alone(alpha, beta):
    alpha *= beta
    alpha /= alpha[-1].sum()
    return alpha


@right_answer("posterior")
def posterior_softmax_from_the_release_alone(alpha, beta):
    from scipy.special import softmax

    return softmax(np.log(alpha) + np.log(beta), axis=1)


@right_answer("log_likelihood")
def log_likelihood_decimals_from_the_release_alone(initial, transition, emission, obs):
    from decimal import Decimal

    exact = np.vectorize(Decimal, otypes=[object])
    law, moves, emits = exact(initial), exact(transition), exact(emission)
    for v in obs:
        law = (law * emits[:, v]).dot(moves)
    return sum(law).ln()


@right_answer("log_likelihood")
def log_likelihood_logsumexp_from_the_release_alone(initial, transition, emission, obs):

    logs = np.log(initial * emission[:, obs[0]])
    for v in obs[1:]:
        logs = np.array([logsumexp(logs + np.log(column)) for column in transition.T])
        logs += np.log(emission[:, v])
    return logsumexp(logs)
