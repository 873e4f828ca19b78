"""The block model's bound and ICL, and expectation propagation."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
