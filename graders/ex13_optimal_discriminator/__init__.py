"""The optimal discriminator of a GAN, and the value of the game."""

from . import mistakes
from .criteria import grader

__all__ = ["grader", "mistakes"]
