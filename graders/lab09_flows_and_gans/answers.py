import math

import numpy as np
import torch
from torch.nn import functional

from pgmlab.grading import right_answer, wrong_answer


@right_answer("made_masks")
def nested_lists(ranks, degrees):
    masks, below = [], ranks.tolist()
    for layer in degrees:
        masks.append([[int(j >= k) for k in below] for j in layer.tolist()])
        below = layer.tolist()
    return [*masks, [[int(j > k) for k in below] for j in ranks.tolist()]]


@right_answer("made_masks")
def outputs_lowered_by_one(order, hidden):
    levels = [order, *hidden, order - 1]
    return [(levels[i][:, None] <= levels[i + 1]).T.float() for i in range(len(levels) - 1)]


@right_answer("made_masks")
def outer_comparisons_in_numpy(ranks, degrees):
    degrees.insert(0, ranks)
    arrays = [layer.numpy() for layer in degrees]
    hidden = tuple(np.greater_equal.outer(arrays[i], arrays[i - 1]) for i in range(1, len(arrays)))
    return (*hidden, np.greater.outer(arrays[0], arrays[-1]))


@wrong_answer("made_masks")
def ranks_read_as_a_list_of_columns(ranks, degrees):
    ranks = ranks.argsort() + 1
    levels = [ranks, *degrees, ranks - 1]
    return [levels[i + 1][:, None] >= levels[i] for i in range(len(levels) - 1)]


@wrong_answer("made_masks")
def one_hidden_layer_only(ranks, degrees):
    return [degrees[0][:, None] >= ranks, ranks[:, None] > degrees[0]]


@right_answer("made_log_prob")
def masked_in_place_with_bernoulli(x, weights, biases, masks):
    h = x
    for i, weight in enumerate(weights):
        weight[~masks[i]] = 0
        h = functional.linear(h, weight, biases[i])
        if i < len(weights) - 1:
            h.relu_()
    return torch.distributions.Bernoulli(logits=h).log_prob(x).sum(-1)


@right_answer("made_log_prob")
def product_of_probabilities(x, weights, biases, masks):
    results = []
    for row in x.numpy():
        h = row
        for weight, bias, mask in zip(weights, biases, masks, strict=True):
            a = np.where(mask, weight, 0) @ h + bias.numpy()
            h = np.maximum(a, 0)
        p = 1 / (1 + np.exp(-a))
        results.append(math.log(np.where(row == 1, p, 1 - p).prod()))
    return results


@right_answer("made_log_prob")
def one_pass_per_coordinate(x, weights, biases, masks):
    total = 0
    for d in range(x.shape[1]):
        h = x.clone()
        h[:, d] = 0
        for i in range(len(weights) - 1):
            h = (h @ (weights[i] * masks[i]).T + biases[i]).clamp(min=0)
        a = h @ (weights[-1] * masks[-1])[d] + biases[-1][d]
        total = total + x[:, d] * a - functional.softplus(a)
    return total


@right_answer("couple")
def coupled_in_place(x, keep, conditioner):
    s, t = conditioner(x[:, keep])
    x[:, ~keep] *= s.exp()
    x[:, ~keep] += t
    return [x, s.exp().prod(1).log()]


@right_answer("couple")
def padded_with_zeros(x, keep, net):
    s, t = (part @ torch.eye(len(keep))[~keep] for part in net(x[:, keep]))
    return x * s.exp() + t, s.sum(-1)


@right_answer("couple")
def determinant_by_autograd(x, keep, conditioner):
    def image(row):
        s, t = conditioner(row[keep][None])
        return row.masked_scatter(~keep, row[~keep] * s[0].exp() + t[0])

    jacobians = [torch.autograd.functional.jacobian(image, row) for row in x]
    return [image(row).tolist() for row in x], [j.slogdet()[1].item() for j in jacobians]


@wrong_answer("couple")
def scales_clipped(x, keep, conditioner):
    s, t = conditioner(x[:, keep])
    x[:, ~keep] = x[:, ~keep] * s.clamp(-5, 5).exp() + t
    return x, s.clamp(-5, 5).sum(1)


@right_answer("uncouple")
def uncoupled_in_place(z, keep, conditioner):
    s, t = conditioner(z[:, keep])
    z[:, ~keep] -= t
    z[:, ~keep] /= s.exp()
    return z


@right_answer("uncouple")
def columns_sorted_back(z, keep, conditioner):
    kept, moved = keep.nonzero()[:, 0], (~keep).nonzero()[:, 0]
    s, t = conditioner(z[:, kept])
    grouped = torch.cat([z[:, kept], (z[:, moved] - t) / s.exp()], 1)
    return grouped[:, torch.cat([kept, moved]).argsort()]


@right_answer("uncouple")
def inverse_in_numpy(z, keep, conditioner):
    x, keep = z.double().numpy(), keep.numpy()
    s, t = (part.numpy() for part in conditioner(x[:, keep]))
    x[:, ~keep] = x[:, ~keep] * np.exp(-s) - t * np.exp(-s)
    return x


@right_answer("flow_log_prob")
def with_a_normal(x, layers):
    log_dets = []
    for layer in layers:
        x, log_det = layer(x)
        log_dets.append(log_det)
    return torch.distributions.Normal(0, 1).log_prob(x).sum(1) + sum(log_dets)


@right_answer("flow_log_prob")
def by_recursion(x, layers):
    def density(points, rest):
        if not rest:
            return (-(points**2) / 2).exp().prod(1) / (2 * math.pi) ** (points.shape[1] / 2)
        z, log_det = rest[0](points)
        return density(z, rest[1:]) * log_det.exp()

    return density(x, layers).log().numpy()


@right_answer("flow_log_prob")
def emptying_the_list(x, layers):
    total = torch.full((len(x),), -x.shape[1] * 0.9189385)
    while layers:
        x, log_det = layers.pop(0)(x)
        total += log_det
    return (total - x.norm(dim=1) ** 2 / 2).tolist()


@right_answer("gan_losses")
def as_cross_entropies(real, fake):
    def entropy(logits, label):
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, label))

    return entropy(real, 1) + entropy(fake, 0), -entropy(fake, 0), entropy(fake, 1)


@right_answer("gan_losses")
def with_softplus_stacked(real, fake):
    caught = functional.softplus(fake).mean()
    fooled = caught - fake.mean()
    return torch.stack([functional.softplus(-real).mean() + caught, -caught, fooled])


@right_answer("gan_losses")
def with_logaddexp(real, fake):
    a, b, c = (float(np.logaddexp(0, v.numpy()).mean()) for v in (-real, fake, -fake))
    return [a + b, -b, c]


@wrong_answer("gan_losses")
def small_number_added(real, fake):
    minimax = (1 - fake.sigmoid() + 1e-8).log().mean()
    on_data = (real.sigmoid() + 1e-8).log().mean()
    return -on_data - minimax, minimax, -(fake.sigmoid() + 1e-8).log().mean()


@wrong_answer("gan_losses")
def clamped_by_the_library(real, fake):
    def entropy(logits, label):
        return functional.binary_cross_entropy(logits.sigmoid(), torch.full_like(logits, label))

    return entropy(real, 1) + entropy(fake, 0), -entropy(fake, 0), entropy(fake, 1)


@right_answer("made_masks")
def made_masks_from_the_release_alone(ranks, degrees):
    masks, before = [], ranks
    for layer in degrees:
        masks.append(torch.tensor([[float(b <= a) for b in before] for a in layer]))
        before = layer
    return [*masks, (ranks[:, None] > before).int()]


@right_answer("made_log_prob")
def made_log_prob_from_the_release_alone(x, weights, biases, masks):
    h = x
    for k, weight in enumerate(weights):
        h = torch.nn.functional.linear(h.relu() if k else h, weight * masks[k], biases[k])
    return torch.distributions.Bernoulli(logits=h).log_prob(x).sum(-1)


@right_answer("couple")
def couple_from_the_release_alone(x, keep, conditioner):
    s, t = conditioner(x[:, keep])
    z = x.clone()
    z[:, ~keep] = x[:, ~keep] * s.exp() + t
    return z, s.sum(1)


@right_answer("uncouple")
def uncouple_from_the_release_alone(z, keep, conditioner):
    s, t = conditioner(z[:, keep])
    z[:, ~keep] = (z[:, ~keep] - t) / s.exp()
    return z


@right_answer("flow_log_prob")
def flow_log_prob_from_the_release_alone(x, layers):
    total = 0
    for layer in layers:
        x, log_det = layer(x)
        total += log_det
    return total + torch.distributions.Normal(0, 1).log_prob(x).sum(1)


@right_answer("gan_losses")
def gan_losses_from_the_release_alone(real, fake):
    bce = torch.nn.functional.binary_cross_entropy_with_logits
    caught = bce(fake, torch.zeros_like(fake))
    return bce(real, torch.ones_like(real)) + caught, -caught, bce(fake, torch.ones_like(fake))
