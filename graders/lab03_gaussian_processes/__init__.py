"""Gaussian-process prediction, the evidence and its slope, and EM for the hyperparameters."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
