"""EM for a mixture with full covariances, and probabilistic PCA."""

from . import mistakes, ppca_mistakes
from .criteria import grader

__all__ = ["grader", "mistakes", "ppca_mistakes"]
