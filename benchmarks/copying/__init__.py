"""Measure `pgmlab similar` on simulated classes: `python -m benchmarks.copying`."""
