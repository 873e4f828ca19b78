"""The course's time zone, and reading and writing any small table."""

from typing import Any
from zoneinfo import ZoneInfo

import tzlocal
from nbgrader.api import Gradebook
from sqlalchemy import Table, select

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.moments import read_zone
from pgmlab.record.tables.people import settings


def rows_of(gradebook: Gradebook, table: Table, **where: str) -> list[Any]:
    return list(gradebook.db.execute(select(table).filter_by(**where)))


def put(gradebook: Gradebook, table: Table, key: dict[str, str], **values: object) -> None:
    """Add or replace a row. Call it in a transaction."""
    if rows_of(gradebook, table, **key):
        gradebook.db.execute(table.update().filter_by(**key).values(values))
    else:
        gradebook.db.execute(table.insert().values(key | values))


def course_zone(gradebook: Gradebook, chosen: str | None = None) -> ZoneInfo | None:
    """The one last chosen, or else this machine's. A machine on UTC tells nothing: servers are."""
    if chosen:
        try:
            zone = read_zone(chosen)
        except ValueError as error:
            raise UserError(str(error)) from error
        with transaction(gradebook):
            put(gradebook, settings, {"name": "timezone"}, value=zone.key)
    if stored := rows_of(gradebook, settings, name="timezone"):
        return ZoneInfo(stored[0].value)
    try:
        name = tzlocal.get_localzone_name()
        return ZoneInfo(name) if name and "/" in name and not name.startswith("Etc/") else None
    except (KeyError, ValueError):  # the machine's own settings are unknown, or disagree
        return None
