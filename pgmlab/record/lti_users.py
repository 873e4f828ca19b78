"""The platform's users, and the account that each is bound to."""

from dataclasses import asdict, dataclass

from nbgrader.api import Gradebook

from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.lti import users


@dataclass(frozen=True)
class PlatformUser:
    issuer: str
    sub: str
    role: Role
    claim: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    account: str | None = None
    decided_by: str | None = None

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


def platform_users(gradebook: Gradebook, issuer: str, **where: str) -> list[PlatformUser]:
    rows = rows_of(gradebook, users, issuer=issuer, **where)
    return [PlatformUser(**{**row._mapping, "role": Role(row.role)}) for row in rows]


def find_user(gradebook: Gradebook, issuer: str, sub: str) -> PlatformUser | None:
    return next(iter(platform_users(gradebook, issuer, sub=sub)), None)


def save_user(gradebook: Gradebook, user: PlatformUser) -> PlatformUser:
    with transaction(gradebook):
        put(gradebook, users, {"issuer": user.issuer, "sub": user.sub}, **asdict(user))
    return user
