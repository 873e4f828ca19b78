"""What markers decided. `question` is "notebook/cell"."""

from sqlalchemy import JSON, Column, Float, Integer, String, Table, Text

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
workings = Table(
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
    Column("marker", String(64), nullable=False),
    Column("change", JSON, nullable=False),  # what undoing it takes
)
