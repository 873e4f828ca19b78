"""Factorisations, Markov blankets, moralisation and separation."""

from . import mistakes, structure
from .criteria import grader

__all__ = ["grader", "mistakes", "structure"]
