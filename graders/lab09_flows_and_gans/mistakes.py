"""The known mistakes, which feedback names."""

import numpy as np
import torch
from torch import Tensor

from reference import flows, gan_losses
from reference.flows import Conditioner, Layer

from .criteria import (
    LOG_2PI,
    couple,
    flow_log_prob,
    hand_image,
    hand_log_density,
    hand_preimage,
    losses,
    uncouple,
)

# By hand: the layer keeps the first coordinate, with s = a x1 and t = b x1.


@hand_image.mistake
def s_taken_for_the_scale(a: float, b: float, x1: int, x2: float) -> float:
    """The coordinate is multiplied by s itself.

    s is the logarithm of the scale.
    """
    return x2 * a * x1 + b * x1


@hand_image.mistake
def shifted_first(a: float, b: float, x1: int, x2: float) -> float:
    """The shift is scaled too.

    The layer scales first, and shifts the result.
    """
    return (x2 + b * x1) * np.exp(a * x1)


@hand_log_density.mistake
def volume_ignored(x1: int, hand_image: float) -> float:
    """This is the log-density of the image, not of x.

    The layer changes volumes, and so densities.
    """
    return -(x1**2 + hand_image**2) / 2 - LOG_2PI


@hand_log_density.mistake
def volume_inverted(a: float, x1: int, hand_image: float) -> float:
    """The log-determinant has the wrong sign.

    Where the layer stretches, a small region of x holds the mass of a large region of z.
    """
    return -(x1**2 + hand_image**2) / 2 - LOG_2PI - a * x1


@hand_log_density.mistake
def constant_of_a_line(a: float, x1: int, hand_image: float) -> float:
    """The Gaussian's constant is that of one dimension.

    Each of the two coordinates brings its own.
    """
    return -(x1**2 + hand_image**2 + LOG_2PI) / 2 + a * x1


@hand_preimage.mistake
def undone_in_the_same_order(a: float, b: float, z1: int, z2: float) -> float:
    """The scale is undone before the shift.

    What was done last is undone first.
    """
    return z2 * np.exp(-a * z1) - b * z1


@hand_preimage.mistake
def old_scale_and_shift(a: float, b: float, x1: int, z2: float) -> float:
    """The scale and the shift are those of your first point.

    They depend on the kept coordinate, and this point has another.
    """
    return (z2 - b * x1) * np.exp(-a * x1)


# couple and uncouple


@couple.mistake
def columns_regrouped(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The kept columns are moved to the front.

    Every coordinate stays in its own column, and the kept ones may be anywhere.
    """
    z, log_det = flows.couple(x, keep, conditioner)
    return torch.cat([z[:, keep], z[:, ~keep]], dim=1), log_det


@couple.mistake
def shift_scaled(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The shift is scaled too.

    The layer scales first, and shifts the result.
    """
    s, t = conditioner(x[:, keep])
    return flows.couple(x, keep, lambda kept: (s, t * s.exp()))


@couple.mistake
def log_det_of_the_inverse(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The log-determinant is that of the inverse map.

    Differentiate z with respect to x.
    """
    z, log_det = flows.couple(x, keep, conditioner)
    return z, -log_det


@couple.mistake
def scales_added(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The second result adds up the scales themselves.

    A triangular determinant is the product of the diagonal. Take the logarithm of that.
    """
    return flows.couple(x, keep, conditioner).z, conditioner(x[:, keep])[0].exp().sum(dim=1)


@couple.mistake
def log_det_of_the_batch(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """There is one log-determinant for the whole batch.

    Each row has its own Jacobian.
    """
    z, log_det = flows.couple(x, keep, conditioner)
    return z, log_det.sum()


@couple.mistake
def scales_squashed(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The log-scales go through a tanh.

    That is the conditioner's affair. Use them as they are.
    """
    s, t = conditioner(x[:, keep])
    return flows.couple(x, keep, lambda kept: (s.tanh(), t))


@couple.mistake
def log_scales_averaged(x: Tensor, keep: Tensor, conditioner: Conditioner) -> tuple:
    """The log-determinant is averaged over the moved coordinates.

    Each of them stretches the volume by a factor of its own.
    """
    z, log_det = flows.couple(x, keep, conditioner)
    return z, log_det / (~keep).sum()


@uncouple.mistake
def scale_undone_first(z: Tensor, keep: Tensor, conditioner: Conditioner) -> Tensor:
    """The scale is undone before the shift.

    What was done last is undone first.
    """
    s, t = conditioner(z[:, keep])
    return flows.couple(z, keep, lambda kept: (-s, -t)).z


@uncouple.mistake
def scaled_again(z: Tensor, keep: Tensor, conditioner: Conditioner) -> Tensor:
    """The scale is applied a second time.

    The inverse must cancel it.
    """
    s, t = conditioner(z[:, keep])
    return flows.uncouple(z, keep, lambda kept: (-s, t))


@uncouple.mistake
def shifted_again(z: Tensor, keep: Tensor, conditioner: Conditioner) -> Tensor:
    """The shift is added a second time.

    The inverse must cancel it.
    """
    s, t = conditioner(z[:, keep])
    return flows.uncouple(z, keep, lambda kept: (s, -t))


@uncouple.mistake
def divided_by_s(z: Tensor, keep: Tensor, conditioner: Conditioner) -> Tensor:
    """The coordinates are divided by s itself.

    s is the logarithm of the scale.
    """
    s, t = conditioner(z[:, keep])
    z[:, ~keep] = (z[:, ~keep] - t) / s
    return z


@uncouple.mistake
def inverse_regrouped(z: Tensor, keep: Tensor, conditioner: Conditioner) -> Tensor:
    """The kept columns are moved to the front.

    Every coordinate stays in its own column, and the kept ones may be anywhere.
    """
    x = flows.uncouple(z, keep, conditioner)
    return torch.cat([x[:, keep], x[:, ~keep]], dim=1)


# flow_log_prob


@flow_log_prob.mistake
def log_dets_subtracted(x: Tensor, layers: list[Layer]) -> Tensor:
    """The log-determinants are subtracted.

    That is the rule for layers that run from the Gaussian to the data. These run the other way.
    """
    total = torch.zeros(len(x))
    for layer in layers:
        x, log_det = layer(x)
        total = total - log_det
    return flows.standard_log_density(x) + total


@flow_log_prob.mistake
def last_log_det_only(x: Tensor, layers: list[Layer]) -> Tensor:
    """Only the last layer's log-determinant counts.

    The determinant of a composition is the product of all of them.
    """
    for layer in layers[:-1]:
        x, _ = layer(x)
    return flows.log_prob(x, layers[-1:])


@flow_log_prob.mistake
def layers_reversed(x: Tensor, layers: list[Layer]) -> Tensor:
    """The layers are applied from the last to the first.

    That is the order of sampling. The data meet `layers[0]` first.
    """
    return flows.log_prob(x, layers[::-1])


@flow_log_prob.mistake
def gaussian_of_the_data(x: Tensor, layers: list[Layer]) -> Tensor:
    """The Gaussian density is taken at the data.

    It belongs to the image that the last layer gives.
    """
    total = flows.standard_log_density(x)
    for layer in layers:
        x, log_det = layer(x)
        total = total + log_det
    return total


@flow_log_prob.mistake
def every_layer_on_the_data(x: Tensor, layers: list[Layer]) -> Tensor:
    """Every layer is applied to the data.

    Each takes the image that the one before it gave.
    """
    results = [layer(x) for layer in layers]
    return flows.standard_log_density(results[-1][0]) + sum(log_det for _, log_det in results)


@flow_log_prob.mistake
def constant_of_the_plane(x: Tensor, layers: list[Layer]) -> Tensor:
    """The Gaussian's constant is that of two dimensions.

    It grows with the number of columns.
    """
    return flows.log_prob(x, layers) + (x.shape[1] - 2) * LOG_2PI / 2


@flow_log_prob.mistake
def constant_left_out(x: Tensor, layers: list[Layer]) -> Tensor:
    """The Gaussian's constant is left out.

    Training does not need it, but a density must integrate to 1.
    """
    return flows.log_prob(x, layers) + x.shape[1] * LOG_2PI / 2


# gan_losses


@losses.mistake
def batches_pooled(real: Tensor, fake: Tensor) -> tuple:
    """The discriminator's loss is one mean over both batches.

    It is the sum of two means, each over its own batch.
    """
    _, minimax, non_saturating = gan_losses.losses(real, fake)
    pooled = -torch.nn.functional.logsigmoid(torch.cat([real, -fake])).mean()
    return pooled, minimax, non_saturating


@losses.mistake
def value_returned(real: Tensor, fake: Tensor) -> tuple:
    """The first result is the value of the game, which the discriminator wants high.

    A loss is to be minimised.
    """
    discriminator, minimax, non_saturating = gan_losses.losses(real, fake)
    return -discriminator, minimax, non_saturating


@losses.mistake
def minimax_flipped(real: Tensor, fake: Tensor) -> tuple:
    """The minimax loss has the wrong sign.

    It must fall as the discriminator is fooled, so it is never positive.
    """
    discriminator, minimax, non_saturating = gan_losses.losses(real, fake)
    return discriminator, -minimax, non_saturating


@losses.mistake
def labels_swapped(real: Tensor, fake: Tensor) -> tuple:
    """D is taken for the probability of a fake.

    A high logit means that the point looks like data.
    """
    return gan_losses.losses(-real, -fake)


@losses.mistake
def through_probabilities(real: Tensor, fake: Tensor) -> tuple:
    """A probability is rounded to 0 or 1 before its logarithm is taken.

    Go from the logit to the log-probability in one step.
    """
    minimax = (1 - fake.sigmoid()).log().mean()
    return -real.sigmoid().log().mean() - minimax, minimax, -fake.sigmoid().log().mean()
