"""Treatment effects and policies from observational data."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
