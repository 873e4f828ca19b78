"""What a student is told about a failed criterion. docs/diagnosis.md gives the method."""

from pgmlab.diagnosis.diagnose import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
