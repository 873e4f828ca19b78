"""Open a course's gradebook."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbgrader
from nbgrader import api
from nbgrader.api import Gradebook
from sqlalchemy import (
    URL,
    Column,
    Connection,
    MetaData,
    String,
    Table,
    create_engine,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import DatabaseError, OperationalError

from pgmlab.course.folder import Course
from pgmlab.course.location import GRADEBOOK
from pgmlab.errors import CourseError
from pgmlab.record import tables

GradebookUnusable = OperationalError  # what a gradebook that stays open raises on a full disk
log = logging.getLogger(__name__)
LOCK_WAIT_SECONDS = "120"  # Formgrader may be writing
WITNESS = f"{GRADEBOOK}.made"
WITNESS_TEXT = "This course has had a gradebook. pgmlab will not make another while this is here.\n"


@contextlib.contextmanager
def open_gradebook(course: Course, *, create: bool = True) -> Iterator[Gradebook]:
    """Whatever is not committed by the end of the block is rolled back.

    Without `create`, a course that never had a gradebook is shown an empty one that is not kept.
    """
    url = make_url(course.directory.db_url)
    if url.get_backend_name() == "sqlite":
        url = url.update_query_dict({"timeout": LOCK_WAIT_SECONDS})
    try:
        with contextlib.ExitStack() as stack:
            if _is_absent(url):
                _require_none_lost(course, url)
            if _is_absent(url) and not create:
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                url = url.set(database=f"{folder}/{GRADEBOOK}")
                with _connected(url) as connection:
                    _create_tables(connection)
            else:
                _prepare(course, url)
            address = url.render_as_string(hide_password=False)
            yield stack.enter_context(Gradebook(address, course.directory.course_id))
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


@contextlib.contextmanager
def _connected(url: URL) -> Iterator[Connection]:
    engine = create_engine(url)
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _is_absent(url: URL) -> bool:
    return url.get_backend_name() == "sqlite" and not Path(url.database or "").exists()


def _prepare(course: Course, url: URL) -> None:
    """Writes nothing, and takes no lock, unless the gradebook is new or of an earlier format."""
    with _connected(url) as connection:
        present = set(inspect(connection).get_table_names())
        if _format(connection) == tables.FORMAT and present >= tables.metadata.tables.keys():
            return
    with course.exclusive(), _connected(url) as connection:
        stored = _format(connection)
        if stored is None and not _has_assignments(connection):
            _require_none_lost(course, url)
            if any((course.root / course.directory.submitted_directory).glob("[!.]*/")):
                log.warning("This course had no gradebook, so an empty one was made.")
        if stored is not None and stored < tables.FORMAT:
            from pgmlab.record.migration import migrate

            migrate(course, connection)
        _create_tables(connection)
    (course.root / WITNESS).write_text(WITNESS_TEXT, encoding="utf-8")


def _format(connection: Connection) -> int | None:
    if not inspect(connection).has_table(tables.formats.name):
        return None
    version = connection.scalar(select(tables.formats))
    if version is not None and version > tables.FORMAT:
        raise CourseError("A later pgmlab wrote this gradebook. Upgrade pgmlab to open it.")
    return version


def _has_assignments(connection: Connection) -> bool:
    has_table = inspect(connection).has_table(api.Assignment.__tablename__)
    return has_table and connection.scalar(select(api.Assignment.id)) is not None


def _require_none_lost(course: Course, url: URL) -> None:
    """A new gradebook would hide the loss, and its feedback replace the last copy of the marks."""
    steps = course.directory.feedback_directory, course.directory.autograded_directory
    traces = [f"{step}/" for step in steps if any((course.root / step).glob("[!.]*/*/*"))]
    traces += [WITNESS] if (course.root / WITNESS).exists() else []
    if traces:
        raise CourseError(
            f"The gradebook ({url.database}) is missing or empty, though this course had one. "
            "Nothing was done. Restore it from a backup. To begin again with no marks, class list "
            f"or dates, first move {' and '.join(traces)} out of the course."
        )


def _create_tables(connection: Connection) -> None:
    is_new = not inspect(connection).has_table(api.Assignment.__tablename__)
    tables.metadata.create_all(connection)
    if is_new:
        # nbgrader would run `alembic` from PATH for this, which fails outside an active venv.
        schema = Table("alembic_version", MetaData(), Column("version_num", String(32)))
        schema.create(connection, checkfirst=True)
        connection.execute(schema.delete())
        connection.execute(schema.insert().values(version_num=_nbgrader_schema()))
    api.Base.metadata.create_all(connection)
    for index in tables.NBGRADER_INDEXES:
        index.create(connection, checkfirst=True)
    connection.execute(tables.formats.delete())
    connection.execute(tables.formats.insert().values(version=tables.FORMAT))


def _nbgrader_schema() -> str | None:
    from alembic.script import ScriptDirectory

    return ScriptDirectory(str(Path(nbgrader.__file__).parent / "alembic")).get_current_head()
