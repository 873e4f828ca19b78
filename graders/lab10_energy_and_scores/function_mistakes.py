"""Functions that are wrong in the usual ways, for lab 10 to name."""

from collections.abc import Callable

import torch
from torch import Tensor

from reference import energy_models, noising, score_matching

from .criteria import (
    contrastive_loss,
    energy_score,
    exploding_path,
    hyvarinen_loss,
    preserving_jump,
)

# energy_score


@energy_score.mistake
def gradient_of_the_energy(energy: Callable, x: Tensor) -> Tensor:
    """This is the gradient of the energy.

    The density is high where the energy is low.
    """
    return -energy_models.energy_score(energy, x)


@energy_score.mistake
def energies_averaged(energy: Callable, x: Tensor) -> Tensor:
    """The scores are divided by the number of points.

    A point's score does not depend on the size of its batch.
    """
    return energy_models.energy_score(energy, x) / len(x)


@energy_score.mistake
def slope_of_the_density(energy: Callable, x: Tensor) -> Tensor:
    """This is the gradient of exp(−E).

    The score is the gradient of its logarithm.
    """
    return energy_models.energy_score(lambda a: -torch.exp(-energy(a)), x)


@energy_score.mistake
def no_graph_for_the_score(energy: Callable, x: Tensor) -> Tensor:
    """The score is cut off from the weights.

    Autograd records its own backward pass only when it is asked to.
    """
    return -torch.autograd.grad(energy(x).sum(), x)[0]


@energy_score.mistake
def points_detached(energy: Callable, x: Tensor) -> Tensor:
    """The score is cut off from `x`.

    Score matching differentiates it in `x` again: use `x` itself, not a detached copy.
    """
    return energy_models.energy_score(energy, x.detach().requires_grad_())


# contrastive_loss


@contrastive_loss.mistake
def phases_swapped(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The sign is reversed.

    Minimising the loss must lower the energy of the data.
    """
    return -energy_models.contrastive_loss(energy, data, transition, steps)


@contrastive_loss.mistake
def energies_summed(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The energies are summed over the batch.

    Both phases are means.
    """
    return len(data) * energy_models.contrastive_loss(energy, data, transition, steps)


@contrastive_loss.mistake
def chains_restarted(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The chains make one step, whatever `steps` is.

    Each step starts where the last one ended.
    """
    return energy_models.contrastive_loss(energy, data, transition, 1)


@contrastive_loss.mistake
def one_step_short(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The chains make one step too few.

    The data are their start, not their first step.
    """
    return energy_models.contrastive_loss(energy, data, transition, steps - 1)


@contrastive_loss.mistake
def negative_phase_missing(energy: Callable, data: Tensor, _: Callable, steps: int) -> Tensor:
    """This is the mean energy of the data alone.

    It could be lowered for ever, by lowering the energy everywhere.
    """
    return energy(data).mean()


@contrastive_loss.mistake
def through_the_chains(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The gradient flows back through the chains.

    Their ends stand in for draws of the model, and count as constants.
    """
    x = data
    for _ in range(steps):
        x = transition(x)
    return energy(data).mean() - energy(x).mean()


@contrastive_loss.mistake
def energy_detached(energy: Callable, data: Tensor, transition: Callable, steps: int) -> Tensor:
    """The negative phase has no gradient.

    The ends of the chains are constants, but their energy still depends on the weights.
    """
    ends = energy_models.negative_samples(data, transition, steps)
    return energy(data).mean() - energy(ends).mean().detach()


# hyvarinen_loss


def two_terms(score: Callable, x: Tensor) -> tuple[Tensor, Tensor]:
    """The means of ½‖s‖² and of div s."""
    scores = score(x)
    return scores.square().sum(dim=1).mean() / 2, score_matching.divergence(scores, x).mean()


@hyvarinen_loss.mistake
def whole_jacobian(score: Callable, x: Tensor) -> Tensor:
    """Every entry of the Jacobian is added up.

    The divergence is its diagonal alone, and one backward pass cannot isolate that.
    """
    return two_terms(score, x)[0] + score_matching.jacobians(score(x), x).sum() / len(x)


@hyvarinen_loss.mistake
def half_left_out(score: Callable, x: Tensor) -> Tensor:
    """The squared norm lacks its factor ½.

    Without it the best score is half the true one.
    """
    squares, divergence = two_terms(score, x)
    return 2 * squares + divergence


@hyvarinen_loss.mistake
def divergence_subtracted(score: Callable, x: Tensor) -> Tensor:
    """The divergence has the wrong sign.

    The loss rewards a score that converges on the data.
    """
    squares, divergence = two_terms(score, x)
    return squares - divergence


@hyvarinen_loss.mistake
def squares_averaged(score: Callable, x: Tensor) -> Tensor:
    """The squares are averaged over the coordinates.

    A squared norm is their sum. Only the points are averaged.
    """
    squares, divergence = two_terms(score, x)
    return squares / x.shape[1] + divergence


@hyvarinen_loss.mistake
def points_summed(score: Callable, x: Tensor) -> Tensor:
    """The loss is summed over the batch.

    It is a mean over the points.
    """
    return len(x) * score_matching.hyvarinen_loss(score, x)


@hyvarinen_loss.mistake
def both_terms_halved(score: Callable, x: Tensor) -> Tensor:
    """The divergence is halved too.

    The factor ½ belongs to the squared norm alone.
    """
    squares, divergence = two_terms(score, x)
    return squares + divergence / 2


@hyvarinen_loss.mistake
def divergence_of_the_batch(score: Callable, x: Tensor) -> Tensor:
    """The divergence is summed over the batch, while the squared norm is averaged.

    A sum with no axis runs over the points too.
    """
    squares, divergence = two_terms(score, x)
    return squares + len(x) * divergence


@hyvarinen_loss.mistake
def no_graph_for_the_divergence(score: Callable, x: Tensor) -> Tensor:
    """The divergence is cut off from the weights, so training would shrink the score to 0.

    Keeping the graph for another pass is not the same as recording that pass.
    """
    squares, divergence = two_terms(score, x)
    return squares + divergence.detach()


# exploding_path


@exploding_path.mistake
def whole_level_added(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Each step adds noise of deviation σ_k.

    The state already carries the noise of the earlier steps. Add only what is missing.
    """
    return noising.exploding_path(x0, sigmas.square().cumsum(0).sqrt(), noise)


@exploding_path.mistake
def deviations_subtracted(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Each step adds noise of deviation σ_k − σ_{k−1}.

    For independent noises it is the variances that add.
    """
    return whole_level_added(x0, torch.diff(sigmas, prepend=torch.zeros(1)), noise)


@exploding_path.mistake
def gain_not_rooted(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """The noise of a step is multiplied by its variance.

    Multiply it by the standard deviation.
    """
    return deviations_subtracted(x0, sigmas**2, noise)


@exploding_path.mistake
def each_from_the_start(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Every state is drawn afresh from x_0.

    Each has the right law, but they are not one path: a step starts from the state before it.
    """
    return torch.cat([x0[None], x0 + sigmas[:, None, None] * noise])


@exploding_path.mistake
def start_left_out(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """The path lacks its start.

    It has K + 1 states, and the first is `x0`.
    """
    return noising.exploding_path(x0, sigmas, noise)[1:]


@exploding_path.mistake
def one_tensor_recorded_many_times(x0: Tensor, sigmas: Tensor, noise: Tensor) -> Tensor:
    """Every state of the path is the last one.

    `+=` changes a tensor in place, and with it every entry of a list that holds that tensor.
    """
    return noising.exploding_path(x0, sigmas, noise)[-1].repeat(len(sigmas) + 1, 1, 1)


# preserving_jump


@preserving_jump.mistake
def no_product(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """Only the last of the k steps is applied.

    Every step shrinks what the earlier ones left.
    """
    beta = torch.cat([torch.zeros(1), betas])[steps, None]
    return (1 - beta).sqrt() * x0 + beta.sqrt() * noise


@preserving_jump.mistake
def index_from_zero(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """Each row gets one step too many.

    `betas[0]` is β_1, and a row with k = 0 is left as it is.
    """
    return noising.preserving_jump(x0, betas, (steps + 1).clamp(max=len(betas)), noise)


@preserving_jump.mistake
def zero_wraps_round(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """A row with k = 0 gets all K steps.

    The index −1 is the last entry. An empty product is 1.
    """
    return noising.preserving_jump(x0, betas, torch.where(steps == 0, len(betas), steps), noise)


@preserving_jump.mistake
def signal_not_rooted(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The clean point is multiplied by the product of the 1 − β_j.

    Each step multiplies it by a square root.
    """
    left = noising.signal_left(betas)[steps, None]
    return left * x0 + (1 - left).sqrt() * noise


@preserving_jump.mistake
def noise_not_rooted(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The noise is multiplied by its variance.

    Multiply it by the standard deviation.
    """
    left = noising.signal_left(betas)[steps, None]
    return left.sqrt() * x0 + (1 - left) * noise


@preserving_jump.mistake
def betas_added(x0: Tensor, betas: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    """The variance of the noise is the sum of the β_j.

    Later steps shrink the earlier noise too.
    """
    total = torch.cat([torch.zeros(1), betas]).cumsum(0)[steps, None]
    return noising.signal_left(betas)[steps, None].sqrt() * x0 + total.sqrt() * noise
