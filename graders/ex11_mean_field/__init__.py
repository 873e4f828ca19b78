"""Mean field on a Gaussian: coordinate ascent, and the variance that it loses."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
