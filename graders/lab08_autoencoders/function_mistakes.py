"""The known mistakes in the functions of lab 8."""

import math
from typing import Any

import torch
from torch import Tensor

from reference import vae
from reference.vae import Bound, LogLikelihood

from .criteria import elbo, iw_bound, log_weights, pixels, refine, split_gap

# bernoulli_log_likelihood


@pixels.mistake
def cross_entropy_returned(x: Tensor, logits: Tensor) -> Tensor:
    """The sign is flipped: this is the cross-entropy.

    The logarithm of a probability is never positive.
    """
    return -vae.bernoulli_log_likelihood(x, logits)


@pixels.mistake
def pixels_averaged(x: Tensor, logits: Tensor) -> Tensor:
    """The pixels are averaged.

    Independent pixels multiply their probabilities, so the logarithms add up.
    """
    return vae.bernoulli_log_likelihood(x, logits) / x.shape[1]


@pixels.mistake
def zeros_ignored(x: Tensor, logits: Tensor) -> Tensor:
    """Only the pixels that are 1 count.

    A pixel that is 0 has a probability too.
    """
    return (x * torch.nn.functional.logsigmoid(logits)).sum(dim=-1)


@pixels.mistake
def sigmoid_twice(x: Tensor, logits: Tensor) -> Tensor:
    """The sigmoid is applied twice.

    A loss "with logits" applies it by itself.
    """
    return vae.bernoulli_log_likelihood(x, logits.sigmoid())


@pixels.mistake
def through_probabilities(x: Tensor, logits: Tensor) -> Tensor:
    """The logits are turned into probabilities, which round to 0 or 1.

    Go from a logit straight to the logarithm of its probability.
    """
    on = logits.sigmoid()
    return (x * on.log() + (1 - x) * (1 - on).log()).sum(dim=-1)


@pixels.mistake
def pixels_detached(x: Tensor, logits: Tensor) -> Tensor:
    """The result is cut off from the logits, so the decoder would never learn.

    `item`, `detach`, `no_grad`, `torch.tensor` and NumPy all drop the gradient.
    """
    return vae.bernoulli_log_likelihood(x, logits).detach()


# elbo


@elbo.mistake
def kl_added(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term has the wrong sign.

    Straying from the prior must lower the bound.
    """
    return vae.elbo(log_lik, mu, log_var, eps) + 2 * vae.kl_to_prior(mu, log_var)


@elbo.mistake
def loss_returned(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """This is minus the ELBO.

    Return the bound. The training loop turns it into a loss.
    """
    return -vae.elbo(log_lik, mu, log_var, eps)


@elbo.mistake
def noise_times_variance(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Any:
    """The noise is multiplied by the variance.

    `log_var` is log σ², and a draw needs σ.
    """
    return vae.elbo(log_lik, mu, log_var, eps * torch.exp(log_var / 2))


@elbo.mistake
def kl_sampled(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term is estimated from the draws.

    That is unbiased too, but this function is to use the closed form.
    """
    return vae.log_weights(log_lik, mu, log_var, eps).mean(dim=0)


@elbo.mistake
def draws_summed(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The log-likelihoods of the draws are added up.

    An expectation is estimated by their mean.
    """
    return vae.elbo(lambda z: len(eps) * log_lik(z), mu, log_var, eps)


@elbo.mistake
def kl_of_the_batch(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """Each image is charged the KL terms of all the images.

    A sum with no axis runs over the images too.
    """
    kl = vae.kl_to_prior(mu, log_var)
    return vae.elbo(log_lik, mu, log_var, eps) + kl - kl.sum()


@elbo.mistake
def kl_averaged(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term is averaged over the coordinates of the code.

    Independent coordinates add their divergences.
    """
    kl = vae.kl_to_prior(mu, log_var)
    return vae.elbo(log_lik, mu, log_var, eps) + kl - kl / mu.shape[1]


@elbo.mistake
def kl_doubled(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The KL term lacks its factor ½.

    Compare it with the formula in the background.
    """
    return vae.elbo(log_lik, mu, log_var, eps) - vae.kl_to_prior(mu, log_var)


@elbo.mistake
def draws_detached(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """No gradient flows through the draws, so only the KL term would train the encoder.

    Keep z a function of `mu` and `log_var`.
    """
    return vae.elbo(lambda z: log_lik(z.detach()), mu, log_var, eps)


# log_weights


@log_weights.mistake
def kl_in_closed_form(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The closed-form KL stands in for log q(z) − log p(z).

    They agree on average only. A weight needs both densities at its own draw.
    """
    return log_lik(vae.draws(mu, log_var, eps)) - vae.kl_to_prior(mu, log_var)


@log_weights.mistake
def width_left_out(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The guide's density lacks its factor 1/σ.

    It is the density of z that is needed, not that of ε.
    """
    return vae.log_weights(log_lik, mu, log_var, eps) - log_var.sum(dim=-1) / 2


@log_weights.mistake
def ratio_upside_down(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The prior and the guide have changed places.

    A weight divides by the law that its draw came from.
    """
    return 2 * log_lik(vae.draws(mu, log_var, eps)) - vae.log_weights(log_lik, mu, log_var, eps)


@log_weights.mistake
def one_constant_kept(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """The prior has its term in log 2π, and the guide does not.

    Keep that term in both densities, or in neither.
    """
    return vae.log_weights(log_lik, mu, log_var, eps) - mu.shape[1] * math.log(2 * math.pi) / 2


@log_weights.mistake
def drawn_with_variance(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Any:
    """The noise is multiplied by the variance.

    `log_var` is log σ², and a draw needs σ.
    """
    return vae.log_weights(log_lik, mu, log_var, eps * torch.exp(log_var / 2))


@log_weights.mistake
def guide_detached(log_lik: LogLikelihood, mu: Tensor, log_var: Tensor, eps: Tensor) -> Tensor:
    """No gradient reaches `mu` or `log_var`, so the encoder would never learn.

    `item`, `detach`, `no_grad`, `torch.tensor` and NumPy all drop the gradient.
    """
    return vae.log_weights(log_lik, mu.detach(), log_var.detach(), eps)


# iw_bound


@iw_bound.mistake
def weights_summed(log_w: Tensor) -> Tensor:
    """The weights are added, not averaged.

    With equal weights, the result must not grow with K.
    """
    return torch.logsumexp(log_w, dim=0)


@iw_bound.mistake
def logs_averaged(log_w: Tensor) -> Tensor:
    """The logarithms are averaged, which gives the ELBO whatever K is.

    The average belongs inside the logarithm.
    """
    return log_w.mean(dim=0)


@iw_bound.mistake
def divided_outside(log_w: Tensor) -> Tensor:
    """The logarithm of the sum is divided by K.

    What does a division inside a logarithm become outside it?
    """
    return torch.logsumexp(log_w, dim=0) / len(log_w)


@iw_bound.mistake
def images_counted(log_w: Tensor) -> Tensor:
    """The sum of the weights is divided by the number of images.

    The draws are on the first axis.
    """
    return torch.logsumexp(log_w, dim=0) - math.log(log_w.shape[1])


@iw_bound.mistake
def images_averaged(log_w: Tensor) -> Tensor:
    """The average runs over the images.

    The draws are on the first axis.
    """
    return vae.iw_bound(log_w.T)


@iw_bound.mistake
def weights_underflow(log_w: Tensor) -> Tensor:
    """The weights round to 0 before they are averaged.

    Take each image's largest log-weight out first, or let torch do so.
    """
    return log_w.exp().mean(dim=0).log()


# refine


@refine.mistake
def bound_lowered(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """The steps go downhill.

    Unless told otherwise, an optimiser minimises.
    """
    return vae.refine(lambda m, v: -bound(m, v), mu, log_var, steps, rate)


@refine.mistake
def widths_frozen(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """Only the means move.

    The best Gaussian has its own variances too.
    """
    return vae.refine(bound, mu, log_var, steps, rate).mu, log_var


@refine.mistake
def nothing_moves(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> tuple:
    """The guides come back as they started.

    Does the optimiser step, and does it hold the very tensors that you evaluate and return?
    """
    return mu, log_var


@refine.mistake
def gradients_pile_up(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> Any:
    """The gradients of earlier steps are never cleared.

    `backward` adds to what is already there.
    """
    optimiser = torch.optim.Adam([mu.requires_grad_(), log_var.requires_grad_()], lr=rate)
    for _ in range(steps):
        (-bound(mu, log_var).sum()).backward()
        optimiser.step()
    return mu.detach(), log_var.detach()


@refine.mistake
def optimiser_restarted(bound: Bound, mu: Tensor, log_var: Tensor, steps: int, rate: float) -> Any:
    """Every step is Adam's first, as when the optimiser is made inside the loop.

    Adam keeps running averages from one step to the next.
    """
    for _ in range(steps):
        mu, log_var = vae.refine(bound, mu, log_var, 1, rate)
    return mu, log_var


# split_gap


@split_gap.mistake
def gaps_swapped(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The two gaps have changed places.

    The approximation gap comes first: it is the one that no encoder could close.
    """
    return vae.split_gap(log_evidence, encoder_log_w, refined_log_w)[::-1]


@split_gap.mistake
def gaps_negative(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """Both signs are flipped.

    A gap is how far a bound falls short.
    """
    return vae.split_gap(-log_evidence, -encoder_log_w, -refined_log_w)


@split_gap.mistake
def whole_gap(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The amortisation gap is measured from log p(x), so it holds the other gap too.

    The encoder is to be compared with the best Gaussian.
    """
    return log_evidence - refined_log_w.mean(dim=0), log_evidence - encoder_log_w.mean(dim=0)


@split_gap.mistake
def tighter_bounds(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """The gaps are those of the importance-weighted bounds.

    Both are defined by ELBOs.
    """
    bounds = vae.iw_bound(encoder_log_w)[None], vae.iw_bound(refined_log_w)[None]
    return vae.split_gap(log_evidence, *bounds)


@split_gap.mistake
def images_pooled(log_evidence: Tensor, encoder_log_w: Tensor, refined_log_w: Tensor) -> tuple:
    """Each ELBO is one number for all the images.

    A mean with no axis runs over the images too.
    """
    return log_evidence - refined_log_w.mean(), refined_log_w.mean() - encoder_log_w.mean()
