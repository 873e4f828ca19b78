"""A variational auto-encoder's bounds and their gaps, on fixed weights and fixed noise."""

from . import function_mistakes, mistakes
from .criteria import grader

__all__ = ["function_mistakes", "grader", "mistakes"]
