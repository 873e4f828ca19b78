"""A variational auto-encoder's bounds and their gaps, on fixed weights and fixed noise."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
