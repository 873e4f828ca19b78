"""The two KL projections of a mixture onto the Gaussians."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
