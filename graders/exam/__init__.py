"""The practice exam. `bank/` holds the questions that `pgmlab paper` prints in its place."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
