"""Three generative families, in pieces on fixed weights: MADE, coupling flows and GAN losses."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
