"""What all of pgmlab's tables share."""

from nbgrader import api
from sqlalchemy import (
    Column,
    Index,
    Integer,
    MetaData,
    String,
    Table,
)

FORMAT = 2
metadata = MetaData()

# Without these, finding one submission's marks reads those of the whole course.
NBGRADER_INDEXES = [
    Index(f"pgmlab_{model.__tablename__}_by_{column}", model.__table__.c[column])
    for model, column in [
        (api.Grade, "notebook_id"),
        (api.Comment, "notebook_id"),
        (api.SubmittedNotebook, "assignment_id"),
    ]
]


def keys(*names: str) -> list[Column]:
    return [Column(name, String(128), primary_key=True) for name in names]


formats = Table("pgmlab_format", metadata, Column("version", Integer, primary_key=True))
