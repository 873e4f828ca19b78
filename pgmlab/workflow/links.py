"""Sign-in links for a mail merge."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.course.site_settings import site_settings
from pgmlab.files import write_atomically
from pgmlab.record import accounts
from pgmlab.record.accounts import Account, Purpose, Role
from pgmlab.record.gradebook import open_gradebook, transaction
from pgmlab.record.publications import last_address
from pgmlab.report.spreadsheet import as_csv

COLUMNS = ("id", "role", "link", "token")
FIRST_INSTRUCTOR = "instructor"


@dataclass(frozen=True)
class Link:
    id: str
    role: Role
    link: str
    token: str


def site_address(course: Course, gradebook: Gradebook) -> str:
    settings = site_settings(course.root)
    return settings.url or last_address(gradebook) or settings.local_address(settings.port)


def new_links(gradebook: Gradebook, address: str, renew: Sequence[str] = ()) -> list[Link]:
    """For those who have none yet, or else just for `renew`, whose old ones stop working."""
    with transaction(gradebook):
        people = [_person(gradebook, id_) for id_ in dict.fromkeys(renew)]
        for person in people:
            accounts.end_access(gradebook, person.id, for_good=False)
        if not renew:
            if not any(member.role is Role.INSTRUCTOR for member in accounts.staff(gradebook)):
                accounts.add_staff(gradebook, FIRST_INSTRUCTOR, Role.INSTRUCTOR)
            people = accounts.without_link(gradebook)
        tokens = [accounts.new_token(gradebook, person.id, Purpose.LINK) for person in people]
    return [
        Link(person.id, person.role, f"{address}/signin?token={token}", token)
        for person, token in zip(people, tokens, strict=True)
    ]


def revoke(gradebook: Gradebook, ids: Sequence[str]) -> None:
    with transaction(gradebook):
        for id_ in ids:
            accounts.end_access(gradebook, _person(gradebook, id_).id, for_good=True)


def links_as_csv(links: Sequence[Link]) -> bytes:
    return as_csv(COLUMNS, ([link.id, link.role, link.link, link.token] for link in links))


def write_links(course: Course, out: Path, renew: Sequence[str]) -> tuple[list[Link], Path | None]:
    """Also returns where the links that `out` held were moved: they cannot be written again."""
    course.check_output(out)
    with open_gradebook(course) as gradebook, transaction(gradebook):
        links = new_links(gradebook, site_address(course, gradebook), renew)
        moved_to = None
        if out.is_file() and accounts.TOKEN_START.encode() in out.read_bytes():
            names = (out.with_stem(f"{out.stem}-earlier-{n}") for n in itertools.count(1))
            moved_to = out.rename(next(name for name in names if not name.exists()))
        if out.is_file() or not out.exists():
            write_atomically(out, b"")
            out.chmod(0o600)
        course.write_output(out, links_as_csv(links))  # a token counts only once it is written
    return links, moved_to


def _person(gradebook: Gradebook, id_: str) -> Account:
    on_staff = [account for account in accounts.staff(gradebook) if account.id == id_]
    return on_staff[0] if on_staff else accounts.student_account(gradebook, id_)
