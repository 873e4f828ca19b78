"""Block models near the detection threshold."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
