"""Read and write the small tables: the time zone, extensions, and where work came from."""

from typing import Any
from zoneinfo import ZoneInfo

import tzlocal
from nbgrader.api import Gradebook
from sqlalchemy import Table, select

from pgmlab.errors import UserError
from pgmlab.record.moments import read_zone
from pgmlab.record.tables.people import settings


def rows_of(gradebook: Gradebook, table: Table, **where: str) -> list[Any]:
    return list(gradebook.db.execute(select(table).filter_by(**where)))


def put(gradebook: Gradebook, table: Table, key: dict[str, str], **values: object) -> None:
    """Add or replace a row. The caller commits."""
    if rows_of(gradebook, table, **key):
        gradebook.db.execute(table.update().filter_by(**key).values(values))
    else:
        gradebook.db.execute(table.insert().values(key | values))


def course_zone(gradebook: Gradebook, chosen: str | None = None) -> ZoneInfo | None:
    """The one last chosen, or else this machine's. A machine on UTC tells nothing: servers are."""
    if chosen:
        try:
            put(gradebook, settings, {"name": "timezone"}, value=read_zone(chosen).key)
        except ValueError as error:
            raise UserError(str(error)) from error
    if stored := rows_of(gradebook, settings, name="timezone"):
        return ZoneInfo(stored[0].value)
    try:
        name = tzlocal.get_localzone_name()
        return ZoneInfo(name) if name and "/" in name and not name.startswith("Etc/") else None
    except (KeyError, ValueError):  # the machine's own settings are unknown, or disagree
        return None
