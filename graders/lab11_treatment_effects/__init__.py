"""Treatment effects and a policy, from observational data."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
