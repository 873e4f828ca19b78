"""Open a course's gradebook."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import nbgrader
from nbgrader.api import Gradebook
from sqlalchemy import Column, MetaData, String, Table, create_engine, inspect, make_url, select
from sqlalchemy.exc import DatabaseError

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.record import tables

LOCK_WAIT_SECONDS = "120"  # Formgrader may be writing


@contextlib.contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """Whatever is not committed by the end of the block is rolled back."""
    url = make_url(course.directory.db_url)
    if url.get_backend_name() == "sqlite":
        url = url.update_query_dict({"timeout": LOCK_WAIT_SECONDS})
    address = url.render_as_string(hide_password=False)
    try:
        _prepare(address)
        with Gradebook(address, course.directory.course_id) as gradebook:
            _add_indexes(gradebook)
            yield gradebook
    except DatabaseError as error:
        raise CourseError(
            f"The gradebook cannot be used: {error.orig}. What was recorded before is safe. "
            "Put it right (is the disk full?), and run this again."
        ) from error


@contextlib.contextmanager
def transaction(gradebook: Gradebook) -> Iterator[None]:
    """All of the block's changes are saved, or none. Inside another, it is part of that one.

    It holds the write lock from the start, so nobody's change falls between a check and a save.
    """
    db = gradebook.db
    if db.info.get("in_transaction"):
        yield
        return
    db.info["in_transaction"] = True
    try:
        db.execute(tables.formats.update().values(version=tables.formats.c.version))
        db.expire_all()
        yield
        db.commit()
    finally:
        db.info["in_transaction"] = False
        db.rollback()


def _prepare(address: str) -> None:
    engine = create_engine(address)
    with engine.begin() as connection:
        is_new = not inspect(connection).has_table("assignment")
        tables.metadata.create_all(connection)
        version = connection.scalar(select(tables.formats))
        if version is None:
            connection.execute(tables.formats.insert().values(version=tables.FORMAT))
        elif version > tables.FORMAT:
            raise CourseError("A later pgmlab wrote this gradebook. Upgrade pgmlab to open it.")
        if is_new:
            # nbgrader would run `alembic` from PATH for this, which fails outside an active venv.
            schema = Table("alembic_version", MetaData(), Column("version_num", String(32)))
            schema.create(connection, checkfirst=True)
            connection.execute(schema.delete())
            connection.execute(schema.insert().values(version_num=_nbgrader_schema()))
    engine.dispose()


def _add_indexes(gradebook: Gradebook) -> None:
    for index in tables.NBGRADER_INDEXES:
        index.create(gradebook.engine, checkfirst=True)


def _nbgrader_schema() -> str | None:
    from alembic.script import ScriptDirectory

    return ScriptDirectory(str(Path(nbgrader.__file__).parent / "alembic")).get_current_head()
