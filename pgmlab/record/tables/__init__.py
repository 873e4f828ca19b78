"""What pgmlab keeps in nbgrader's gradebook, beside nbgrader's own tables.

Rows are keyed by names, so that they outlive the cells that nbgrader identifies by random ids.
"""

from pgmlab.record.tables import grading, lti, marking, people, site, term
from pgmlab.record.tables.base import FORMAT, NBGRADER_INDEXES, formats, metadata

__all__ = [
    "FORMAT",
    "NBGRADER_INDEXES",
    "formats",
    "grading",
    "lti",
    "marking",
    "metadata",
    "people",
    "site",
    "term",
]
