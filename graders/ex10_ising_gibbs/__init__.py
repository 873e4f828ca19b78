"""Gibbs sampling for the Ising model."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
