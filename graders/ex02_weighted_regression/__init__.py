"""Regression through the origin, with noise of unequal, known variances."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
