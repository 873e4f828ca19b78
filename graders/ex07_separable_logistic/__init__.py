"""Logistic regression on separable data, with and without a ridge penalty."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
