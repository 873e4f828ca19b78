"""The one learning platform, deployment and course that the site is registered with."""

import json
from dataclasses import asdict, dataclass, field

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.lti import columns, marks, sendings
from pgmlab.record.tables.people import settings

REGISTRATION, SERVICES = "lti_registration", "lti_services"


@dataclass(frozen=True)
class Registration:
    issuer: str
    client_id: str
    deployment_id: str
    auth_url: str
    token_url: str
    keyset_url: str
    claim: str  # the one that is trusted to match the class list
    course: str = ""  # no one gets in until it is set


@dataclass(frozen=True)
class Services:
    """Only a launch tells where they are."""

    members_url: str = ""
    columns_url: str = ""
    scopes: list[str] = field(default_factory=list)


def registration_of(gradebook: Gradebook) -> Registration | None:
    rows = rows_of(gradebook, settings, name=REGISTRATION)
    return Registration(**json.loads(rows[0].value)) if rows else None


def register(gradebook: Gradebook, new: Registration | None) -> None:
    """What was sent to another course is forgotten. Its users stay bound, under their issuer."""
    with transaction(gradebook):
        old = registration_of(gradebook)
        if not (old and new) or (
            old.course and (old.issuer, old.course) != (new.issuer, new.course)
        ):
            for table in (columns, sendings, marks):
                gradebook.db.execute(table.delete())
            gradebook.db.execute(settings.delete().filter_by(name=SERVICES))
        if new:
            put(gradebook, settings, {"name": REGISTRATION}, value=json.dumps(asdict(new)))
        else:
            gradebook.db.execute(settings.delete().filter_by(name=REGISTRATION))


def services_of(gradebook: Gradebook) -> Services:
    rows = rows_of(gradebook, settings, name=SERVICES)
    return Services(**json.loads(rows[0].value)) if rows else Services()


def note_services(gradebook: Gradebook, told: Services) -> None:
    """Not every launch names every service."""
    old = services_of(gradebook)
    grades = told if told.columns_url else old
    new = Services(told.members_url or old.members_url, grades.columns_url, grades.scopes)
    if new != old:
        with transaction(gradebook):
            put(gradebook, settings, {"name": SERVICES}, value=json.dumps(asdict(new)))
