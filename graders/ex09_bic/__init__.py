"""Counting the parameters of a Gaussian mixture, for BIC and AIC."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
