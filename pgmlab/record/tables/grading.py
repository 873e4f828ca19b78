"""What grading found."""

from sqlalchemy import JSON, Boolean, Column, DateTime, Float, Integer, String, Table, Text

from pgmlab.record.tables.base import keys, metadata

results = Table(
    "pgmlab_result",
    metadata,
    *keys("assignment", "student"),
    Column("submission_version", String(64), nullable=False),
    Column("assignment_version", String(64), nullable=False),
    Column("graded_at", DateTime, nullable=False),
    Column("confined", Boolean, nullable=False),
    Column("result", JSON, nullable=False),
    # By "notebook/cell". Both outlast a submission that cannot be graded.
    Column("answer_digests", JSON, nullable=False),
    Column("under_review", JSON, nullable=False),
    Column("is_new", Boolean, nullable=False, default=True),  # its flags are not in Formgrader yet
)

# A person's marks and comments on cells that were dropped. They return if the cell does.
retired_marks = Table(
    "pgmlab_retired_mark",
    metadata,
    *keys("assignment", "student", "notebook", "cell"),
    Column("manual_score", Float),
    Column("extra_credit", Float),
    Column("manual_comment", Text),
)

# Every release of an assignment, as students may hold any of them.
releases = Table(
    "pgmlab_release",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False, index=True),
    Column("digest", String(64), nullable=False),
    Column("texts", JSON, nullable=False),  # by notebook, then by the cell's label
    Column("is_handed_out", Boolean, nullable=False, default=False),
)
