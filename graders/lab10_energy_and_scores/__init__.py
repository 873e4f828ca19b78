"""Contrastive divergence, Hyvärinen's score matching, and the forward noising processes."""

from . import function_mistakes, mistakes
from .criteria import grader

__all__ = ["function_mistakes", "grader", "mistakes"]
