"""The block model's bound and ICL, and expectation propagation."""

from . import ep_mistakes, mistakes
from .criteria import grader

__all__ = ["ep_mistakes", "grader", "mistakes"]
