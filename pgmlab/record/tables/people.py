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

# Work that Moodle held as a draft. The row says nothing of any other version of it.
drafts = Table("pgmlab_draft", metadata, *keys("assignment", "student"), Column("version", Text))

# Every grade that pgmlab has written into a platform's sheet, or has replaced there.
exported_grades = Table("pgmlab_exported_grade", metadata, *keys("assignment", "student", "grade"))

# A university's number for a student, which Canvas calls the SIS ID.
student_numbers = Table(
    "pgmlab_student_number", metadata, *keys("student"), Column("number", Text, nullable=False)
)

# When each student's final feedback was first returned.
returns = Table(
    "pgmlab_return",
    metadata,
    *keys("assignment", "student"),
    Column("returned_at", DateTime, nullable=False),
)
