"""What a student is told about a failed criterion. docs/diagnosis.md gives the method."""

from pgmlab.diagnosis.code import Source
from pgmlab.diagnosis.diagnose import Diagnoser, Diagnosis
from pgmlab.diagnosis.known_mistakes import is_coincidence

__all__ = ["Diagnoser", "Diagnosis", "Source", "is_coincidence"]
