"""Factorisations, Markov blankets, moralisation and separation."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
