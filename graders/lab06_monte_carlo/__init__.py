"""Importance sampling, Metropolis–Hastings, and Langevin dynamics with and without adjustment."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
