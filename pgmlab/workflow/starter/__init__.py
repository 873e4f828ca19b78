"""The grader of an assignment. Importing `mistakes` registers them."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
