"""Importance-weighted auto-encoders: the pieces exactly, and trained weights on held-out images."""

from .criteria import grader

__all__ = ["grader"]
