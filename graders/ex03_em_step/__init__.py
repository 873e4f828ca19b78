"""One step of EM for a Gaussian mixture."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
