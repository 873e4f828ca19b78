"""Groups, dates, and where work came from."""

from sqlalchemy import Boolean, Column, DateTime, Table, Text

from pgmlab.record.tables.base import keys, metadata

members = Table(
    "pgmlab_group_member",
    metadata,
    *keys("assignment", "student"),
    Column("group_name", Text, nullable=False),
    Column("is_taken", Boolean, nullable=False, default=False),  # by the instructor
    Column("is_set_aside", Boolean, nullable=False, default=False),  # so no one need mark it
)

settings = Table("pgmlab_setting", metadata, *keys("name"), Column("value", Text))

# nbgrader keeps an extension on the submission, so it cannot grant one before the work is in.
extensions = Table(
    "pgmlab_extension", metadata, *keys("assignment", "student"), Column("due", DateTime)
)

# Where work was collected from.
origins = Table(
    "pgmlab_origin",
    metadata,
    *keys("assignment", "student"),
    Column("platform", Text),
    Column("number", Text),  # Moodle's participant id, or Canvas's user id
    Column("prefix", Text),  # the platform takes back files whose names start with this
)
