"""Forward–backward in a hidden Markov model."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
