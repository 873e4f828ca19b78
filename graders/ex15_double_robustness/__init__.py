"""Double robustness and the value of a policy."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
