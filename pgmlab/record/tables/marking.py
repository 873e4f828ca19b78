"""What markers decided. `question` is "notebook/cell"."""

from sqlalchemy import JSON, Column, DateTime, Float, Index, Integer, String, Table, Text

from pgmlab.record.tables.base import keys, metadata

rubric_items = Table(
    "pgmlab_rubric_item",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("question", String(257), nullable=False),
    Column("position", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("points", Float, nullable=False),
    Column("source_points", Float),  # as last read from `source/`; null if it is not there
    sqlite_autoincrement=True,  # old marks and actions name items by id
)

# How a manual score came about. It holds only while nbgrader's score is still this `score`.
score_parts = Table(
    "pgmlab_working",
    metadata,
    *keys("assignment", "student"),
    Column("question", String(257), primary_key=True),
    Column("score", Float),
    Column("item_ids", JSON, nullable=False),
    Column("adjustment", Float),
    Column("reason", Text, nullable=False),  # for an override: a test cell takes no comment
)

marking_actions = Table(
    "pgmlab_marking_action",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("question", String(257), nullable=False),
    Column("marker", String(64), nullable=False),  # the browser tab
    Column("change", JSON, nullable=False),  # what undoing it takes
)

# Only ever added to. Each row is the mark as that change left it.
mark_changes = Table(
    "pgmlab_mark_change",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("question", String(257), nullable=False),
    Column("student", String(128), nullable=False),
    Column("author", Text, nullable=False),
    Column("way", String(16), nullable=False),
    Column("made_at", DateTime, nullable=False),
    Column("score", Float),
    Column("extra_credit", Float),
    Column("comment", Text, nullable=False),
    Index("pgmlab_mark_change_by_answer", "assignment", "question", "student"),
)

# Which answer each open marking page shows.
leases = Table(
    "pgmlab_marking_lease",
    metadata,
    *keys("tab"),
    Column("marker", Text, nullable=False),
    Column("assignment", String(128), nullable=False),
    Column("question", String(257), nullable=False),
    Column("student", String(128), nullable=False),
    Column("ends_at", DateTime, nullable=False),
)

regrade_requests = Table(
    "pgmlab_regrade_request",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("question", String(257), nullable=False),
    Column("student", String(128), nullable=False),  # who asked; in a group, any member
    Column("text", Text, nullable=False),
    Column("asked_at", DateTime, nullable=False),
    Column("reply", Text),
    Column("replied_by", Text),
    Column("replied_at", DateTime),
)
