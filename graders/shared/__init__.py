"""Modules that the graders of several assignments use."""
