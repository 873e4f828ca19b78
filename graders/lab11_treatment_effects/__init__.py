"""Treatment effects and a policy, from observational data."""

from . import cross_fitting, mistakes, rules
from .criteria import grader

__all__ = ["cross_fitting", "grader", "mistakes", "rules"]
