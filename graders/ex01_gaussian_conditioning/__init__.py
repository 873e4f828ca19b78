"""Conditioning a Gaussian on some of its coordinates."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
