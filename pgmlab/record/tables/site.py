"""The course site: who may sign in, what is published, and each attempt."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
)

from pgmlab.record.tables.base import keys, metadata

accounts = Table(
    "pgmlab_account",
    metadata,
    *keys("id"),  # a student's is their id in the gradebook
    Column("role", String(16), nullable=False),
    Column("stamp", String(32), nullable=False),  # in each session; a new one ends them all
    Column("is_revoked", Boolean, nullable=False, default=False),
)

tokens = Table(
    "pgmlab_token",
    metadata,
    *keys("account", "purpose"),
    Column("digest", String(64), nullable=False, unique=True),
)

publications = Table(
    "pgmlab_site_assignment",
    metadata,
    *keys("assignment"),
    Column("is_published", Boolean, nullable=False, default=False),
    Column("closes_at", DateTime),
)

# What students download: made from source/, so that nothing left in release/ by accident goes out.
handouts = Table(
    "pgmlab_site_file",
    metadata,
    *keys("assignment"),
    Column("path", String(1024), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

attempts = Table(
    "pgmlab_attempt",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),  # who sent it
    Column("arrived_at", DateTime, nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("size", Integer, nullable=False),  # as charged to the student's storage
    Column("state", String(16), nullable=False),
    Column("turn_at", DateTime),  # when the ration lets it be graded
    Column("is_held", Boolean, nullable=False, default=False),  # it was too late to count
    Column("accepted_by", Text),
    Column("chosen_at", DateTime),  # set until it has been put in submitted/
    Column("needs_mark", Boolean, nullable=False, default=False),
    Column("faulty_version", Text),  # of the assignment, if a fault in it stopped the grading
    Column("files", JSON, nullable=False),  # each file's SHA-256, by name
    Column("secret", LargeBinary, nullable=False),  # by which the exchange matches feedback to it
    Column("early", JSON),  # all that the student may see of the result
    Index("pgmlab_attempt_by_student", "student", "assignment"),
    Index("pgmlab_attempt_by_state", "state", "turn_at"),
    Index("pgmlab_attempt_by_choice", "chosen_at"),
    Index("pgmlab_attempt_by_need", "needs_mark"),
    Index("pgmlab_attempt_by_fault", "faulty_version", "assignment"),
    Index("pgmlab_attempt_by_hold", "is_held"),
    sqlite_autoincrement=True,  # receipts name attempts by id
)

# The deliveries in nbgrader's exchange that have been made attempts.
pickups = Table("pgmlab_pickup", metadata, Column("key", String(512), primary_key=True))
