"""The quiz's amortised guide, judged by its loss and that loss's gradient on given noise."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pgmlab.grading import Cases, Close, Grader, Rng
from reference import guides
from reference.arrays import Array


def loss_at(loss: Callable, phi: Tensor, x: Array, eps: Array) -> Tensor:
    def log_joint(x: Tensor, z: Tensor) -> Tensor:
        return -(z**4) / 10 - (x - 2 * z) ** 2 / 3

    # With a fixed stream, an answer that draws its own noise can be recognised.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return loss(phi, log_joint, torch.tensor(x), torch.tensor(eps))


def its_value(loss: Callable, phi: Array, x: Array, eps: Array) -> Array:
    value = loss_at(loss, torch.tensor(phi, requires_grad=True), x, eps)
    return value.detach().numpy() if isinstance(value, Tensor) else value


def its_gradient(loss: Callable, phi: Array, x: Array, eps: Array) -> Array:
    leaf = torch.tensor(phi, requires_grad=True)
    value = loss_at(loss, leaf, x, eps)
    if getattr(value, "requires_grad", False):
        value.backward()
    return np.zeros(3) if leaf.grad is None else leaf.grad.numpy()


def batches(rng: Rng) -> Cases:
    for draws, points in [(2, 3), (1, 4), (5, 1), (7, 12)]:
        phi = rng.uniform(0.3, 0.9, 3) * rng.choice([-1, 1], 3)
        yield phi, rng.normal(0.5, 1.5, points), rng.normal(size=(draws, points))


def loss_value(rng: Rng) -> Cases:
    """`amortised_loss` has the right value (here for log p(x, z) = −z⁴/10 − (x − 2z)²/3)."""
    return batches(rng)


def loss_gradient(rng: Rng) -> Cases:
    """Autograd finds the right gradient of `amortised_loss` in `phi`."""
    return batches(rng)


def elbo_returned(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """The sign is reversed.

    A loss is lowered, and the ELBO is to be raised.
    """
    return -guides.amortised_loss(phi, log_joint, x, eps)


def observations_summed(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """The observations are summed.

    Take the mean over them, as over the draws.
    """
    return len(x) * guides.amortised_loss(phi, log_joint, x, eps)


def log_variance(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """`phi[2]` is used as the logarithm of the variance.

    It is log σ.
    """
    return guides.amortised_loss(phi * torch.tensor([1, 1, 0.5]), log_joint, x, eps)


def log_sigma_missing(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """log q lacks its term in log σ.

    It is the density of z, not of the noise. That term keeps the guide from collapsing.
    """
    return guides.amortised_loss(phi, log_joint, x, eps) + phi[2]


def exact_entropy(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """The exact entropy stands in for −log q at the draws.

    That estimates the ELBO too, but the statement asks for the mean of the log-weights.
    """
    return guides.amortised_loss(phi, log_joint, x, eps) + ((eps**2).mean() - 1) / 2


def own_noise(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """Fresh noise is drawn, and `eps` is ignored.

    Build the draws from the noise that is passed in.
    """
    return guides.amortised_loss(phi, log_joint, x, torch.randn_like(eps))


def draws_detached(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """The draws are cut off from `phi`, so the model has no say in the gradient.

    Keep z a function of `phi`.
    """
    guide = torch.distributions.Normal(phi[0] * x + phi[1], phi[2].exp())
    z = (guide.loc + guide.scale * eps).detach()
    return (guide.log_prob(z) - log_joint(x, z)).mean()


def draws_detached_in_log_q(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """Inside log q, the draws are cut off from `phi`.

    They move with `phi` in both terms of the log-weight.
    """
    guide = torch.distributions.Normal(phi[0] * x + phi[1], phi[2].exp())
    z = guide.loc + guide.scale * eps
    return (guide.log_prob(z.detach()) - log_joint(x, z)).mean()


def result_detached(phi: Tensor, log_joint: Callable, x: Tensor, eps: Tensor) -> Tensor:
    """The result is cut off from `phi`, so it has no gradient.

    `.item()`, `float`, `torch.tensor` and NumPy all drop the history that autograd needs.
    """
    return guides.amortised_loss(phi, log_joint, x, eps).detach()


def add_amortised_loss(grader: Grader) -> None:
    loss = grader.function("amortised_loss", guides.amortised_loss, Close(atol=1e-4))
    loss.cases(via=its_value)(loss_value)
    loss.cases(via=its_gradient, edge=True)(loss_gradient)
    for mistake in (
        elbo_returned,
        observations_summed,
        log_variance,
        log_sigma_missing,
        exact_entropy,
        own_noise,
        draws_detached,
        draws_detached_in_log_q,
        result_detached,
    ):
        loss.mistake(mistake)
