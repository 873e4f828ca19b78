"""Hidden Markov models with Gaussian emissions, against a mixture that ignores time."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
