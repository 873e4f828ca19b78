"""Tweedie's formula: the score of a noisy law gives the best denoiser."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
