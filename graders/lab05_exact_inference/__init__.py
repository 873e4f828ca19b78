"""Variable elimination, sum-product, Viterbi and a Baum–Welch step."""

from . import hmm_mistakes, mistakes
from .criteria import grader

__all__ = ["grader", "hmm_mistakes", "mistakes"]
