"""The learning platform: who its users are here, and the marks that it has been sent."""

from sqlalchemy import Column, Float, String, Table, Text

from pgmlab.record.tables.base import keys, metadata

users = Table(
    "pgmlab_lti_user",
    metadata,
    Column("issuer", String(255), primary_key=True),
    Column("sub", String(255), primary_key=True),
    Column("role", String(16), nullable=False),  # on the platform
    Column("claim", Text, nullable=False),  # the value of the trusted one
    Column("first_name", Text, nullable=False),
    Column("last_name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("account", String(128)),  # null while they wait
    Column("decided_by", Text),  # null unless an instructor matched or unmatched them
)

# The columns of the platform's gradebook that are known to belong to an assignment.
columns = Table(
    "pgmlab_lti_column",
    metadata,
    Column("url", String(512), primary_key=True),
    Column("assignment", String(128), nullable=False),
)

# The assignments whose marks go to the platform, and what stopped the last sending.
sendings = Table("pgmlab_lti_sending", metadata, *keys("assignment"), Column("problem", Text))

# Keyed by the platform's user, so that a mark sent to the wrong person can be taken back.
marks = Table(
    "pgmlab_lti_mark",
    metadata,
    *keys("assignment"),
    Column("sub", String(255), primary_key=True),
    Column("url", Text),  # of the column
    Column("share", Float),  # of the full mark, as the platform last accepted it
    Column("points", Float),  # the same, in the platform's points
    Column("problem", Text),
)
