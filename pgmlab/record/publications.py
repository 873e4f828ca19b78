"""Which assignments are on the course site, when they close, and where the site is."""

from collections.abc import Mapping
from datetime import datetime

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put
from pgmlab.record.tables.people import settings
from pgmlab.record.tables.site import handouts, publications


def on_site(gradebook: Gradebook) -> list[str]:
    query = select(publications.c.assignment).filter_by(is_published=True).order_by("assignment")
    return list(gradebook.db.scalars(query))


def is_on_site(gradebook: Gradebook, name: str) -> bool:
    return name in on_site(gradebook)


def set_on_site(gradebook: Gradebook, name: str, is_published: bool) -> None:
    with transaction(gradebook):
        put(gradebook, publications, {"assignment": name}, is_published=is_published)


def handout_files(gradebook: Gradebook, name: str) -> dict[str, bytes]:
    rows = gradebook.db.execute(select(handouts).filter_by(assignment=name).order_by("path"))
    return {row.path: row.content for row in rows}


def put_on_site(gradebook: Gradebook, name: str, files: Mapping[str, bytes]) -> None:
    rows = [{"assignment": name, "path": path, "content": data} for path, data in files.items()]
    with transaction(gradebook):
        gradebook.db.execute(handouts.delete().filter_by(assignment=name))
        gradebook.db.execute(handouts.insert(), rows)
        set_on_site(gradebook, name, True)


def closing_date(gradebook: Gradebook, name: str) -> datetime | None:
    return gradebook.db.scalar(select(publications.c.closes_at).filter_by(assignment=name))


def set_closing_date(gradebook: Gradebook, name: str, closes_at: datetime | None) -> None:
    with transaction(gradebook):
        put(gradebook, publications, {"assignment": name}, closes_at=closes_at)


def last_address(gradebook: Gradebook) -> str | None:
    """Where the site last listened."""
    return gradebook.db.scalar(select(settings.c.value).filter_by(name="site_address"))


def note_address(gradebook: Gradebook, address: str) -> None:
    with transaction(gradebook):
        put(gradebook, settings, {"name": "site_address"}, value=address)
