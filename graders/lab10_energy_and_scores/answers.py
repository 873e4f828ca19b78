import math

import numpy as np
import torch

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {}


@right_answer("energy_score")
def with_grad_outputs(model, points):
    log_density = -model(points.requires_grad_(True))
    ones = torch.ones_like(log_density)
    return torch.autograd.grad(log_density, points, ones, create_graph=True)[0]


@right_answer("energy_score")
def with_torch_func(energy, x):
    return -torch.func.grad(lambda points: energy(points).sum())(x)


@right_answer("energy_score")
def score_row_by_row_in_float64(energy, x):
    rows = [row[None].double() for row in x]
    return torch.cat([torch.autograd.grad(-energy(r)[0], r, create_graph=True)[0] for r in rows])


@right_answer("energy_score")
def with_backward(energy, x):
    energy(x).sum().backward(create_graph=True)
    return -x.grad


@wrong_answer("energy_score")
def zeros_with_a_graph(energy, x):
    return 0 * x * energy(x)[:, None]


@wrong_answer("energy_score")
def normalised_over_the_batch(energy, x):
    return torch.autograd.grad(torch.log_softmax(-energy(x), 0).sum(), x, create_graph=True)[0]


@right_answer("contrastive_loss")
def under_no_grad(model, batch, move, k):
    with torch.no_grad():
        chains = batch.clone()
        for _ in range(k):
            chains[:] = move(chains)
    return (model(batch) - model(chains)).mean()


@right_answer("contrastive_loss")
def one_pass_over_both(energy, data, transition, steps):
    ends = data
    while steps:
        ends, steps = torch.tensor(transition(ends).tolist()), steps - 1
    positive, negative = energy(torch.cat([data, ends])).double().chunk(2)
    return (positive.sum() - negative.sum()) / len(data)


@right_answer("contrastive_loss")
def positive_phase_first_then_in_place(energy, data, transition, steps):
    loss = energy(data.clone()).mean()
    for _ in range(steps):
        data.copy_(transition(data).detach())
    loss -= energy(data).mean()
    return loss


@wrong_answer("contrastive_loss")
def data_overwritten(energy, data, transition, steps):
    ends = data
    for _ in range(steps):
        ends[:] = transition(ends).detach()
    return energy(data).mean() - energy(ends).mean()


@wrong_answer("contrastive_loss")
def chains_from_noise(energy, data, transition, steps):
    ends = torch.randn_like(data)
    for _ in range(steps):
        ends = transition(ends).detach()
    return energy(data).mean() - energy(ends).mean()


@wrong_answer("contrastive_loss")
def last_step_still_attached(energy, data, transition, steps):
    ends = data
    for _ in range(steps):
        ends = transition(ends.detach())
    return energy(data).mean() - energy(ends).mean()


@wrong_answer("contrastive_loss")
def a_plain_number(energy, data, transition, steps):
    ends = data
    for _ in range(steps):
        ends = transition(ends)
    return (energy(data) - energy(ends)).mean().item()


@right_answer("hyvarinen_loss")
def with_the_jacobian_of_the_batch(field, points):
    jacobian = torch.autograd.functional.jacobian(field, points, create_graph=True)
    return (torch.einsum("ijij->", jacobian) + 0.5 * field(points).norm() ** 2) / len(points)


@right_answer("hyvarinen_loss")
def with_vmap(score, x):
    jacobians = torch.func.vmap(torch.func.jacrev(lambda row: score(row[None])[0]))(x)
    return (jacobians.diagonal(dim1=1, dim2=2) + score(x) ** 2 / 2).sum(1).mean()


@right_answer("hyvarinen_loss")
def with_unit_vectors_on_a_copy(score, x):
    x = x.detach().double().requires_grad_()
    scores = score(x)
    total = scores.pow(2).sum(-1) / 2
    for unit in torch.eye(x.shape[1]):
        (row,) = torch.autograd.grad(scores, x, unit.expand_as(scores), create_graph=True)
        total += (row * unit).sum(-1)
    return total.mean()


@wrong_answer("hyvarinen_loss")
def with_one_random_probe(score, x):
    scores, probe = score(x), torch.randn_like(x)
    (row,) = torch.autograd.grad(scores, x, probe, create_graph=True)
    return (scores**2 / 2 + row * probe).sum(1).mean()


@wrong_answer("hyvarinen_loss")
def first_coordinate_alone(score, x):
    scores = score(x)
    (row,) = torch.autograd.grad(scores[:, 0].sum(), x, create_graph=True)
    return ((scores**2).sum(1) / 2 + row[:, 0]).mean()


@wrong_answer("hyvarinen_loss")
def graph_only_retained(score, x):
    scores = score(x)
    slopes = [
        torch.autograd.grad(scores[:, j].sum(), x, retain_graph=True)[0][:, j]
        for j in range(x.shape[1])
    ]
    return ((scores**2).sum(1) / 2 + sum(slopes)).mean()


@right_answer("exploding_path")
def with_numpy_cumsum(start, levels, draws):
    gains = np.diff(np.r_[0, levels.numpy().astype(float)] ** 2)
    moves = np.einsum("k,knd->knd", np.sqrt(gains), draws.numpy())
    return np.concatenate([start.numpy()[None], start.numpy() + moves.cumsum(0)])


@right_answer("exploding_path")
def path_in_place_as_lists(x0, sigmas, noise):
    path, levels = [x0.tolist()], [0, *sigmas.tolist()]
    for k, draw in enumerate(noise):
        x0 += math.sqrt((levels[k + 1] - levels[k]) * (levels[k + 1] + levels[k])) * draw
        path.append(x0.tolist())
    return path


@right_answer("exploding_path")
def as_a_list_of_tensors(x0, sigmas, noise):
    path = [x0, x0 + sigmas[0] * noise[0]]
    for k in range(1, len(sigmas)):
        path.append(path[k] + (sigmas[k] ** 2 - sigmas[k - 1] ** 2) ** 0.5 * noise[k])
    return path


@wrong_answer("exploding_path")
def first_draw_reused(x0, sigmas, noise):
    return torch.stack([x0, *(x0 + sigma * noise[0] for sigma in sigmas)])


@right_answer("preserving_jump")
def jump_row_by_row(start, schedule, counts, draws):
    rows = []
    for row, k, draw in zip(start, counts.tolist(), draws, strict=True):
        left = math.prod(1 - beta for beta in schedule[:k].tolist())
        rows.append((math.sqrt(left) * row + math.sqrt(1 - left) * draw).tolist())
    return rows


@right_answer("preserving_jump")
def with_a_mask_and_logarithms(x0, betas, steps, noise):
    taken = torch.arange(len(betas)) < steps[:, None]
    logs = (taken * torch.log1p(-betas.double())).sum(1, keepdim=True)
    return torch.exp(logs / 2) * x0 + torch.sqrt(-torch.expm1(logs)) * noise


@right_answer("preserving_jump")
def by_the_recursion_in_place(x0, betas, steps, noise):
    variance = torch.zeros(len(x0), 1)
    for k, beta in enumerate(betas):
        going = steps > k
        x0[going] *= (1 - beta).sqrt()
        variance[going] = (1 - beta) * variance[going] + beta
    return x0 + variance.sqrt() * noise


@wrong_answer("preserving_jump")
def one_step_count_for_all(x0, betas, steps, noise):
    left = torch.prod(1 - betas[: steps[0]])
    return left.sqrt() * x0 + (1 - left).sqrt() * noise


@wrong_answer("preserving_jump")
def one_draw_at_every_step(x0, betas, steps, noise):
    for k, beta in enumerate(betas):
        x0 = torch.where(steps[:, None] > k, (1 - beta).sqrt() * x0 + beta.sqrt() * noise, x0)
    return x0


@wrong_answer("preserving_jump")
def zero_taken_as_one(x0, betas, steps, noise):
    left = torch.cumprod(1 - betas, 0)[(steps - 1).clamp(min=0), None]
    return left.sqrt() * x0 + (1 - left).sqrt() * noise


@right_answer("energy_score")
def energy_score_from_the_release_alone(energy, x):
    e = energy(x)
    return -torch.autograd.grad(e, x, torch.ones_like(e), create_graph=True)[0]


@right_answer("contrastive_loss")
def contrastive_loss_from_the_release_alone(energy, data, transition, steps):
    x = data.clone()
    for _ in range(steps):
        x = transition(x).detach()
    both = energy(torch.cat([data, x]))
    return both[: len(data)].mean() - both[len(data) :].mean()


@right_answer("hyvarinen_loss")
def hyvarinen_loss_from_the_release_alone(score, x):
    jac = torch.autograd.functional.jacobian(lambda p: score(p).sum(0), x, create_graph=True)
    return (0.5 * score(x).norm(dim=1) ** 2 + torch.einsum("jnj->n", jac)).mean()


@right_answer("exploding_path")
def exploding_path_from_the_release_alone(x0, sigmas, noise):
    path, last = [x0], 0
    for sigma, eps in zip(sigmas, noise, strict=True):
        path.append(path[-1] + np.sqrt(float(sigma**2 - last**2)) * eps)
        last = sigma
    return torch.stack(path)


@right_answer("preserving_jump")
def preserving_jump_from_the_release_alone(x0, betas, steps, noise):
    out = torch.empty_like(x0)
    for i, k in enumerate(steps):
        kept = torch.prod(1 - betas[:k])
        out[i] = kept.sqrt() * x0[i] + (1 - kept).sqrt() * noise[i]
    return out
