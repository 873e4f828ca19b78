"""Bayesian linear regression: its ridge form, and how its uncertainty shrinks."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
