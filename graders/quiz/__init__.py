"""The quiz: nine questions, then weights, the ELBO, its gradients and an amortised guide."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
