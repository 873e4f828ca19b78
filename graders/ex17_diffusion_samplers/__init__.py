"""A diffusion model, in pieces: the loss on fixed weights, the samplers on an exact score."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
