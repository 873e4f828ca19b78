"""A variance-preserving diffusion: its pieces on exact scores, then sampling and training whole."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
