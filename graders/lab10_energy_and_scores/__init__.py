"""Contrastive divergence, Hyvärinen's score matching, and the forward noising processes."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
