"""Which assignments are on the course site, and when they close."""

from datetime import datetime

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put
from pgmlab.record.tables.site import publications


def on_site(gradebook: Gradebook) -> list[str]:
    query = select(publications.c.assignment).filter_by(is_published=True).order_by("assignment")
    return list(gradebook.db.scalars(query))


def is_on_site(gradebook: Gradebook, name: str) -> bool:
    return name in on_site(gradebook)


def set_on_site(gradebook: Gradebook, name: str, is_published: bool) -> None:
    with transaction(gradebook):
        put(gradebook, publications, {"assignment": name}, is_published=is_published)


def closing_date(gradebook: Gradebook, name: str) -> datetime | None:
    return gradebook.db.scalar(select(publications.c.closes_at).filter_by(assignment=name))


def set_closing_date(gradebook: Gradebook, name: str, closes_at: datetime | None) -> None:
    with transaction(gradebook):
        put(gradebook, publications, {"assignment": name}, closes_at=closes_at)
