"""Block models with ICL, on three families of graphs and on the karate club."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
