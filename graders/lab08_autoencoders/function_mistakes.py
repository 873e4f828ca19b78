"""The known mistakes in the functions of lab 8."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from reference import vae
from reference.vae import Bound, LogLikelihood

# bernoulli_log_likelihood


def cross_entropy_returned(x: Tensor, logits: Tensor) -> Tensor:
    """The sign is flipped: this is the cross-entropy.

    The logarithm of a probability is never positive.
    """
    return -vae.bernoulli_log_likelihood(x, logits)


def pixels_averaged(x: Tensor, logits: Tensor) -> Tensor:
    """The pixels are averaged.

    Independent pixels multiply their probabilities, so the logarithms add up.
    """
    return vae.bernoulli_log_likelihood(x, logits) / x.shape[1]


def zeros_ignored(x: Tensor, logits: Tensor) -> Tensor:
    """Only the pixels that are 1 count.

    A pixel that is 0 has a probability too.
    """
    return (x * torch.nn.functional.logsigmoid(logits)).sum(dim=-1)


def sigmoid_twice(x: Tensor, logits: Tensor) -> Tensor:
    """The sigmoid is applied twice.

    A loss "with logits" applies it by itself.
    """
    return vae.bernoulli_log_likelihood(x, logits.sigmoid())


def through_probabilities(x: Tensor, logits: Tensor) -> Tensor:
    """The logits are turned into probabilities, which round to 0 or 1.

    Go from a logit straight to the logarithm of its probability.
    """
    on = logits.sigmoid()
    return (x * on.log() + (1 - x) * (1 - on).log()).sum(dim=-1)


def pixels_detached(x: Tensor, logits: Tensor) -> Tensor:
    """The result is cut off from the logits, so the decoder would never learn.

    `item`, `detach`, `no_grad`, `torch.tensor` and NumPy all drop the gradient.
    """
    return vae.bernoulli_log_likelihood(x, logits).detach()


# elbo


def kl_added(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term has the wrong sign.

    Straying from the prior must lower the bound.
    """
    return vae.elbo(log_lik, mu, log_var, eps) + 2 * vae.kl_to_prior(mu, log_var)


def loss_returned(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """This is minus the ELBO.

    Return the bound. The training loop turns it into a loss.
    """
    return -vae.elbo(log_lik, mu, log_var, eps)


def noise_times_variance(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Any:
    """The noise is multiplied by the variance.

    `log_var` is log σ², and a draw needs σ.
    """
    return vae.elbo(log_lik, mu, log_var, eps * torch.exp(log_var / 2))


def kl_sampled(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term is estimated from the draws.

    That is unbiased too, but this function is to use the closed form.
    """
    return vae.log_weights(log_lik, mu, log_var, eps).mean(dim=0)


def draws_summed(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The log-likelihoods of the draws are added up.

    An expectation is estimated by their mean.
    """
    return vae.elbo(lambda z: len(eps) * log_lik(z), mu, log_var, eps)


def draws_detached(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """No gradient flows through the draws, so only the KL term would train the encoder.

    Keep z a function of `mu` and `log_var`.
    """
    return vae.elbo(lambda z: log_lik(z.detach()), mu, log_var, eps)


# log_weights


def kl_in_closed_form(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The closed-form KL stands in for log q(z) − log p(z).

    They agree on average only. A weight needs both densities at its own draw.
    """
    return log_lik(vae.draws(mu, log_var, eps)) - vae.kl_to_prior(mu, log_var)


def width_left_out(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The guide's density lacks its factor 1/σ.

    It is the density of z that is needed, not that of ε.
    """
    return vae.log_weights(log_lik, mu, log_var, eps) - log_var.sum(dim=-1) / 2


def ratio_upside_down(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The prior and the guide have changed places.

    A weight divides by the law that its draw came from.
    """
    return 2 * log_lik(vae.draws(mu, log_var, eps)) - vae.log_weights(log_lik, mu, log_var, eps)


def drawn_with_variance(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Any:
    """The noise is multiplied by the variance.

    `log_var` is log σ², and a draw needs σ.
    """
    return vae.log_weights(log_lik, mu, log_var, eps * torch.exp(log_var / 2))


def guide_detached(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """No gradient reaches `mu` or `log_var`, so the encoder would never learn.

    `item`, `detach`, `no_grad`, `torch.tensor` and NumPy all drop the gradient.
    """
    return vae.log_weights(log_lik, mu.detach(), log_var.detach(), eps)


# iw_bound


def weights_summed(log_w: Tensor) -> Tensor:
    """The weights are added, not averaged.

    With equal weights, the result must not grow with K.
    """
    return torch.logsumexp(log_w, dim=0)


def logs_averaged(log_w: Tensor) -> Tensor:
    """The logarithms are averaged, which gives the ELBO whatever K is.

    The average belongs inside the logarithm.
    """
    return log_w.mean(dim=0)


def divided_outside(log_w: Tensor) -> Tensor:
    """The logarithm of the sum is divided by K.

    What does a division inside a logarithm become outside it?
    """
    return torch.logsumexp(log_w, dim=0) / len(log_w)


def images_counted(log_w: Tensor) -> Tensor:
    """The sum of the weights is divided by the number of images.

    The draws are on the first axis.
    """
    return torch.logsumexp(log_w, dim=0) - math.log(log_w.shape[1])


def weights_underflow(log_w: Tensor) -> Tensor:
    """The weights round to 0 before they are averaged.

    Take each image's largest log-weight out first, or let torch do so.
    """
    return log_w.exp().mean(dim=0).log()


# refine


def bound_lowered(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """The steps go downhill.

    Unless told otherwise, an optimiser minimises.
    """
    return vae.refine(lambda m, v: -bound(m, v), mu, log_var, steps, rate)


def widths_frozen(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """Only the means move.

    The best Gaussian has its own variances too.
    """
    return vae.refine(bound, mu, log_var, steps, rate).mu, log_var


def nothing_moves(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """The guides come back as they started.

    Does the optimiser step, and does it hold the very tensors that you evaluate and return?
    """
    return mu, log_var


def gradients_pile_up(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> Any:
    """The gradients of earlier steps are never cleared.

    `backward` adds to what is already there.
    """
    optimiser = torch.optim.Adam([mu.requires_grad_(), log_var.requires_grad_()], lr=rate)
    for _ in range(steps):
        (-bound(mu, log_var).sum()).backward()
        optimiser.step()
    return mu.detach(), log_var.detach()


# split_gap


def gaps_swapped(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The two gaps have changed places.

    The approximation gap comes first: it is the one that no encoder could close.
    """
    return vae.split_gap(log_evidence, encoder_log_w, refined_log_w)[::-1]


def gaps_negative(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """Both signs are flipped.

    A gap is how far a bound falls short.
    """
    return vae.split_gap(-log_evidence, -encoder_log_w, -refined_log_w)


def whole_gap(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The amortisation gap is measured from log p(x), so it holds the other gap too.

    The encoder is to be compared with the best Gaussian.
    """
    return log_evidence - refined_log_w.mean(dim=0), log_evidence - encoder_log_w.mean(dim=0)


def tighter_bounds(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The gaps are those of the importance-weighted bounds.

    Both are defined by ELBOs.
    """
    bounds = vae.iw_bound(encoder_log_w)[None], vae.iw_bound(refined_log_w)[None]
    return vae.split_gap(log_evidence, *bounds)


BY_FUNCTION: dict[str, list[Callable[..., Any]]] = {
    "bernoulli_log_likelihood": [
        cross_entropy_returned,
        pixels_averaged,
        zeros_ignored,
        sigmoid_twice,
        through_probabilities,
        pixels_detached,
    ],
    "elbo": [
        kl_added,
        loss_returned,
        noise_times_variance,
        kl_sampled,
        draws_summed,
        draws_detached,
    ],
    "log_weights": [
        kl_in_closed_form,
        width_left_out,
        ratio_upside_down,
        drawn_with_variance,
        guide_detached,
    ],
    "iw_bound": [weights_summed, logs_averaged, divided_outside, images_counted, weights_underflow],
    "refine": [bound_lowered, widths_frozen, nothing_moves, gradients_pile_up],
    "split_gap": [gaps_swapped, gaps_negative, whole_gap, tighter_bounds],
}
