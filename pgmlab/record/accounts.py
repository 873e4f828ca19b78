"""Who may use the site, and their tokens. A token is shown once, and only its digest is kept."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum, auto

from nbgrader.api import Gradebook
from sqlalchemy import ColumnElement, select

from pgmlab.errors import UserError
from pgmlab.record.exemptions import withdrawn
from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import STUDENTS, enrol
from pgmlab.record.students import Person, Students
from pgmlab.record.submission_store import is_usable_id
from pgmlab.record.tables.site import accounts, tokens

TOKEN_START = "pgm_"  # so that no spreadsheet takes a token for a number or a formula


class Role(StrEnum):
    """The values are stored in the gradebook."""

    STUDENT = auto()
    MARKER = auto()
    INSTRUCTOR = auto()


class Purpose(StrEnum):
    """A person has at most one token of each kind."""

    LINK = auto()  # signs in, and works for the API
    NOTEBOOK = auto()  # works for the API alone


@dataclass(frozen=True)
class Account:
    id: str
    role: Role
    stamp: str
    is_revoked: bool


def find_account(gradebook: Gradebook, id_: str) -> Account | None:
    """Who may come in under this id now. A student has to be on the class list."""
    found = _accounts(gradebook, accounts.c.id == id_)
    if not found or found[0].is_revoked:
        return None
    return found[0] if found[0].role is not Role.STUDENT or _is_enrolled(gradebook, id_) else None


def account_of_token(gradebook: Gradebook, token: str, *purposes: Purpose) -> Account | None:
    query = select(tokens.c.account).filter_by(digest=_digest(token))
    id_ = gradebook.db.scalar(query.where(tokens.c.purpose.in_(purposes)))
    return None if id_ is None else find_account(gradebook, id_)


def staff(gradebook: Gradebook) -> list[Account]:
    return _accounts(gradebook, accounts.c.role != Role.STUDENT)


def student_account(gradebook: Gradebook, student: str) -> Account:
    """The account of someone on the class list. It is made when it is first needed."""
    with transaction(gradebook):
        if not _is_enrolled(gradebook, student):
            raise UserError(f"There is no student '{student}'. `pgmlab roster` lists or adds them.")
        return _with_role(gradebook, student, Role.STUDENT)


def add_staff(gradebook: Gradebook, id_: str, role: Role) -> Account:
    """Or change the role of one who is there. It holds from their next request."""
    _require_usable(id_)
    with transaction(gradebook):
        if _is_enrolled(gradebook, id_):
            raise UserError(f"{id_} is a student. Give their staff account another id.")
        gradebook.db.execute(
            accounts.update().filter_by(id=id_).where(accounts.c.role != Role.STUDENT),
            {"role": role},
        )
        return _with_role(gradebook, id_, role)


def vouched_account(gradebook: Gradebook, name: str, role: Role) -> Account:
    """For one whose name and role come from a trusted source. A new student joins the class list.

    It writes only when something has changed, as it is asked on every request.
    """
    id_ = name
    if role is Role.STUDENT and not _is_enrolled(gradebook, name):
        listed = Students(gradebook).find(Person(name))
        id_ = listed.id if listed else name
    if (known := find_account(gradebook, id_)) and known.role is role:
        return known
    if role is not Role.STUDENT:
        return add_staff(gradebook, id_, role)
    _require_usable(id_)
    with transaction(gradebook):
        enrol(gradebook, [id_])
        return student_account(gradebook, id_)


def remove_staff(gradebook: Gradebook, id_: str) -> None:
    """Their marks stay, under their name."""
    with transaction(gradebook):
        if id_ not in {account.id for account in staff(gradebook)}:
            raise UserError(f"'{id_}' is not on the staff. `pgmlab staff` lists who is.")
        gradebook.db.execute(tokens.delete().filter_by(account=id_))
        gradebook.db.execute(accounts.delete().filter_by(id=id_))


def with_link(gradebook: Gradebook) -> set[str]:
    return set(gradebook.db.scalars(select(tokens.c.account).filter_by(purpose=Purpose.LINK)))


def revoked(gradebook: Gradebook) -> set[str]:
    return set(gradebook.db.scalars(select(accounts.c.id).filter_by(is_revoked=True)))


def without_link(gradebook: Gradebook) -> list[Account]:
    """Staff first. One whose link was revoked gets another only by name."""
    with transaction(gradebook):
        known = set(gradebook.db.scalars(select(accounts.c.id)))
        enrolled = set(gradebook.db.scalars(select(STUDENTS.c.id))) - withdrawn(gradebook)
        if rows := [_new(id_, Role.STUDENT) for id_ in enrolled - known]:
            gradebook.db.execute(accounts.insert(), rows)
        linked = select(tokens.c.account).filter_by(purpose=Purpose.LINK)
        found = _accounts(gradebook, accounts.c.id.not_in(linked) & ~accounts.c.is_revoked)
    students = [a for a in found if a.role is Role.STUDENT and a.id in enrolled]
    return [account for account in found if account.role is not Role.STUDENT] + students


def new_token(gradebook: Gradebook, id_: str, purpose: Purpose) -> str:
    """It replaces their token of this kind."""
    token = TOKEN_START + secrets.token_hex(24)
    key = {"account": id_, "purpose": purpose}
    with transaction(gradebook):
        gradebook.db.execute(tokens.delete().filter_by(**key))
        gradebook.db.execute(tokens.insert(), key | {"digest": _digest(token)})
    return token


def end_access(gradebook: Gradebook, id_: str, *, for_good: bool) -> None:
    """Their tokens and sessions stop working. `for_good` also bars every other way in."""
    change = {"stamp": secrets.token_hex(16), "is_revoked": for_good}
    with transaction(gradebook):
        gradebook.db.execute(tokens.delete().filter_by(account=id_))
        gradebook.db.execute(accounts.update().filter_by(id=id_).values(change))


def _require_usable(id_: str) -> None:
    if not is_usable_id(id_) or id_ != id_.strip():
        raise UserError(f"{id_!r} cannot be an id. Use a username or an e-mail address.")


def _with_role(gradebook: Gradebook, id_: str, role: Role) -> Account:
    if not _accounts(gradebook, accounts.c.id == id_):
        gradebook.db.execute(accounts.insert(), _new(id_, role))
    (account,) = _accounts(gradebook, accounts.c.id == id_)
    if account.role is not role:
        raise UserError(f"{id_} already has an account, with the role {account.role}.")
    return account


def _new(id_: str, role: Role) -> dict[str, object]:
    return {"id": id_, "role": role, "stamp": secrets.token_hex(16), "is_revoked": False}


def _accounts(gradebook: Gradebook, where: ColumnElement[bool]) -> list[Account]:
    rows = gradebook.db.execute(select(accounts).where(where).order_by("id"))
    return [Account(row.id, Role(row.role), row.stamp, row.is_revoked) for row in rows]


def _is_enrolled(gradebook: Gradebook, id_: str) -> bool:
    return gradebook.db.scalar(select(STUDENTS.c.id).filter_by(id=id_)) is not None


def _digest(token: str) -> str:
    """A token has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
