"""The Gaussian KL divergence and the reparameterised gradient."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
