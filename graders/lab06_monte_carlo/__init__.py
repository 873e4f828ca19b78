"""Importance sampling, Metropolis–Hastings, and Langevin dynamics with and without adjustment."""

from . import function_mistakes, mistakes
from .criteria import grader

__all__ = ["function_mistakes", "grader", "mistakes"]
