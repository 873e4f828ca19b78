"""What only the final grade needs: who is exempt, and marks from paper."""

from sqlalchemy import JSON, Column, Float, Table

from pgmlab.record.tables.base import keys, metadata

excuses = Table("pgmlab_excuse", metadata, *keys("assignment", "student"))

withdrawals = Table("pgmlab_withdrawal", metadata, *keys("student"))

papers = Table(
    "pgmlab_paper", metadata, *keys("assignment"), Column("max_score", Float, nullable=False)
)

paper_marks = Table(
    "pgmlab_paper_mark",
    metadata,
    *keys("assignment", "student"),
    Column("scores", JSON, nullable=False),  # by question; null where one is still to be marked
)
