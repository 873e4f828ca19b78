"""Maximum likelihood for a Gaussian and a linear model, and K-means with k-means++ seeding."""

from . import kmeans_mistakes, mistakes
from .criteria import grader

__all__ = ["grader", "kmeans_mistakes", "mistakes"]
