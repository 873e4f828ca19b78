"""Three generative families, in pieces on fixed weights: MADE, coupling flows and GAN losses."""

from . import made_mistakes, mistakes
from .criteria import grader

__all__ = ["grader", "made_mistakes", "mistakes"]
