"""The grading engine. A submission moves one way: intake, sandbox, judge, record, report."""

__version__ = "0.2.0"
