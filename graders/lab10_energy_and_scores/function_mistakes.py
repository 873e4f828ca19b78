"""Functions that are wrong in the usual ways, for lab 10 to name."""

from collections.abc import Callable

import torch
from torch import Tensor

from reference import energy_models, noising, score_matching

# energy_score


def gradient_of_the_energy(energy: Callable, x: Tensor) -> Tensor:
    """This is the gradient of the energy.

    The density is high where the energy is low.
    """
    return -energy_models.energy_score(energy, x)


def energies_averaged(energy: Callable, x: Tensor) -> Tensor:
    """The scores are divided by the number of points.

    A point's score does not depend on the size of its batch.
    """
    return energy_models.energy_score(energy, x) / len(x)


def slope_of_the_density(energy: Callable, x: Tensor) -> Tensor:
    """This is the gradient of exp(−E).

    The score is the gradient of its logarithm.
    """
    return energy_models.energy_score(lambda a: -torch.exp(-energy(a)), x)


def no_graph_for_the_score(energy: Callable, x: Tensor) -> Tensor:
    """The score is cut off from the weights.

    Autograd records its own backward pass only when it is asked to.
    """
    return -torch.autograd.grad(energy(x).sum(), x)[0]


def points_detached(energy: Callable, x: Tensor) -> Tensor:
    """The score is cut off from `x`.

    Score matching differentiates it in `x` again: use `x` itself, not a detached copy.
    """
    return energy_models.energy_score(energy, x.detach().requires_grad_())


SCORE: list[Callable] = [
    gradient_of_the_energy,
    energies_averaged,
    slope_of_the_density,
    no_graph_for_the_score,
    points_detached,
]

# contrastive_loss


def phases_swapped(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The sign is reversed.

    Minimising the loss must lower the energy of the data.
    """
    return -energy_models.contrastive_loss(energy, data, transition, steps)


def energies_summed(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The energies are summed over the batch.

    Both phases are means.
    """
    return len(data) * energy_models.contrastive_loss(energy, data, transition, steps)


def chains_restarted(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The chains make one step, whatever `steps` is.

    Each step starts where the last one ended.
    """
    return energy_models.contrastive_loss(energy, data, transition, 1)


def one_step_short(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The chains make one step too few.

    The data are their start, not their first step.
    """
    return energy_models.contrastive_loss(energy, data, transition, steps - 1)


def through_the_chains(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The gradient flows back through the chains.

    Their ends stand in for draws of the model, and count as constants.
    """
    x = data
    for _ in range(steps):
        x = transition(x)
    return energy(data).mean() - energy(x).mean()


def energy_detached(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The negative phase has no gradient.

    The ends of the chains are constants, but their energy still depends on the weights.
    """
    ends = energy_models.negative_samples(data, transition, steps)
    return energy(data).mean() - energy(ends).mean().detach()


CONTRAST: list[Callable] = [
    phases_swapped,
    energies_summed,
    chains_restarted,
    one_step_short,
    through_the_chains,
    energy_detached,
]

# hyvarinen_loss


def two_terms(score: Callable, x: Tensor) -> tuple[Tensor, Tensor]:
    """The means of ½‖s‖² and of div s."""
    scores = score(x)
    return scores.square().sum(dim=1).mean() / 2, score_matching.divergence(scores, x).mean()


def whole_jacobian(score: Callable, x: Tensor) -> Tensor:
    """Every entry of the Jacobian is added up.

    The divergence is its diagonal alone, and one backward pass cannot isolate that.
    """
    return two_terms(score, x)[0] + score_matching.jacobians(score(x), x).sum() / len(x)


def half_left_out(score: Callable, x: Tensor) -> Tensor:
    """The squared norm lacks its factor ½.

    Without it the best score is half the true one.
    """
    squares, divergence = two_terms(score, x)
    return 2 * squares + divergence


def divergence_subtracted(score: Callable, x: Tensor) -> Tensor:
    """The divergence has the wrong sign.

    The loss rewards a score that converges on the data.
    """
    squares, divergence = two_terms(score, x)
    return squares - divergence


def squares_averaged(score: Callable, x: Tensor) -> Tensor:
    """The squares are averaged over the coordinates.

    A squared norm is their sum. Only the points are averaged.
    """
    squares, divergence = two_terms(score, x)
    return squares / x.shape[1] + divergence


def points_summed(score: Callable, x: Tensor) -> Tensor:
    """The loss is summed over the batch.

    It is a mean over the points.
    """
    return len(x) * score_matching.hyvarinen_loss(score, x)


def no_graph_for_the_divergence(score: Callable, x: Tensor) -> Tensor:
    """The divergence is cut off from the weights, so training would shrink the score to 0.

    Keeping the graph for another pass is not the same as recording that pass.
    """
    squares, divergence = two_terms(score, x)
    return squares + divergence.detach()


MATCHING: list[Callable] = [
    whole_jacobian,
    half_left_out,
    divergence_subtracted,
    squares_averaged,
    points_summed,
    no_graph_for_the_divergence,
]

# exploding_path


def whole_level_added(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Each step adds noise of deviation σ_k.

    The state already carries the noise of the earlier steps. Add only what is missing.
    """
    return noising.exploding_path(x0, sigmas.square().cumsum(0).sqrt(), noise)


def deviations_subtracted(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Each step adds noise of deviation σ_k − σ_{k−1}.

    For independent noises it is the variances that add.
    """
    return whole_level_added(x0, torch.diff(sigmas, prepend=torch.zeros(1)), noise)


def gain_not_rooted(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """The noise of a step is multiplied by its variance.

    Multiply it by the standard deviation.
    """
    return deviations_subtracted(x0, sigmas**2, noise)


def each_from_the_start(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Every state is drawn afresh from x_0.

    Each has the right law, but they are not one path: a step starts from the state before it.
    """
    return torch.cat([x0[None], x0 + sigmas[:, None, None] * noise])


def start_left_out(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """The path lacks its start.

    It has K + 1 states, and the first is `x0`.
    """
    return noising.exploding_path(x0, sigmas, noise)[1:]


PATH: list[Callable] = [
    whole_level_added,
    deviations_subtracted,
    gain_not_rooted,
    each_from_the_start,
    start_left_out,
]

# preserving_jump


def no_product(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """Only the last of the k steps is applied.

    Every step shrinks what the earlier ones left.
    """
    beta = torch.cat([torch.zeros(1), betas])[steps, None]
    return (1 - beta).sqrt() * x0 + beta.sqrt() * noise


def index_from_zero(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """Each row gets one step too many.

    `betas[0]` is β_1, and a row with k = 0 is left as it is.
    """
    return noising.preserving_jump(x0, betas, (steps + 1).clamp(max=len(betas)), noise)


def zero_wraps_round(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """A row with k = 0 gets all K steps.

    The index −1 is the last entry. An empty product is 1.
    """
    return noising.preserving_jump(x0, betas, torch.where(steps == 0, len(betas), steps), noise)


def signal_not_rooted(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The clean point is multiplied by the product of the 1 − β_j.

    Each step multiplies it by a square root.
    """
    left = noising.signal_left(betas)[steps, None]
    return left * x0 + (1 - left).sqrt() * noise


def noise_not_rooted(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The noise is multiplied by its variance.

    Multiply it by the standard deviation.
    """
    left = noising.signal_left(betas)[steps, None]
    return left.sqrt() * x0 + (1 - left) * noise


def betas_added(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The variance of the noise is the sum of the β_j.

    Later steps shrink the earlier noise too.
    """
    total = torch.cat([torch.zeros(1), betas]).cumsum(0)[steps, None]
    return noising.signal_left(betas)[steps, None].sqrt() * x0 + total.sqrt() * noise


JUMP: list[Callable] = [
    no_product,
    index_from_zero,
    zero_wraps_round,
    signal_not_rooted,
    noise_not_rooted,
    betas_added,
]
