"""Variable elimination, sum-product, Viterbi and a Baum–Welch step."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
