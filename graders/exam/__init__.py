"""The written exam. A paragraph that starts "On paper:" goes into the key of `pgmlab paper`."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
