"""Bind the platform's users to accounts: once, by the trusted claim, or by the instructor."""

import contextlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import Enum, auto

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record import accounts
from pgmlab.record.accounts import Account, Role
from pgmlab.record.gradebook import transaction
from pgmlab.record.lti_registration import Registration, registration_of, services_of
from pgmlab.record.lti_users import PlatformUser, find_user, platform_users, save_user
from pgmlab.record.students import Person, Students, note_class_list
from pgmlab.record.submission_store import is_usable_id
from pgmlab.transports.lti.platform import Platform


class Doubt(Enum):
    """Why someone waits for the instructor."""

    NO_CLAIM = auto()
    NO_MATCH = auto()
    SEVERAL = auto()
    TAKEN = auto()
    OTHER_ROLE = auto()
    UNMATCHED = auto()


@dataclass
class Fetched:
    matched: int = 0
    added: int = 0
    waiting: int = 0


class Matcher:
    """The class list and the staff, by what the trusted claim may say of them."""

    def __init__(self, gradebook: Gradebook, registration: Registration) -> None:
        self.gradebook, self.students = gradebook, Students(gradebook)
        self.roles = {student.id: Role.STUDENT for student in self.students.all}
        self.roles |= {account.id: account.role for account in accounts.staff(gradebook)}
        self.taken = {user.account for user in platform_users(gradebook, registration.issuer)}
        self.ids: dict[str, set[str]] = defaultdict(set)
        by_email = {student.id: student.email for student in self.students.all}
        second = {"email": by_email, "username": {}, "sub": {}}.get(
            registration.claim, self.students.numbers
        )
        for id_ in self.roles:
            for value in filter(None, (id_, second.get(id_))):
                self.ids[_key(value)].add(id_)

    def match(self, user: PlatformUser) -> str | Doubt:
        found = self.ids.get(_key(user.claim), set())
        if user.decided_by:
            return Doubt.UNMATCHED
        if len(found) != 1:
            return Doubt.SEVERAL if found else Doubt.NO_MATCH if user.claim else Doubt.NO_CLAIM
        (id_,) = found
        if id_ in self.taken:
            return Doubt.TAKEN
        is_lesser = (user.role, self.roles[id_]) == (Role.INSTRUCTOR, Role.MARKER)
        return id_ if is_lesser or self.roles[id_] is user.role else Doubt.OTHER_ROLE

    def bind(self, user: PlatformUser, id_: str) -> PlatformUser:
        self.taken.add(id_)
        return save_user(self.gradebook, replace(user, account=id_))

    def add(self, user: PlatformUser) -> PlatformUser:
        """As a new student, or a new member of the staff. Call it in a transaction."""
        id_ = _key(user.claim)
        person = Person(id_, user.first_name, user.last_name, user.email)
        if not is_usable_id(id_):
            raise UserError(f"The platform gives no usable id for {user.name or user.sub}.")
        if self.ids.get(id_) or self.students.find(person):
            raise UserError(f"{id_} may be in the course already. Match them instead.")
        if user.role is Role.STUDENT:
            self.students.enrol(person)
        else:
            accounts.add_staff(self.gradebook, id_, user.role)
        self.ids[id_].add(id_)
        self.roles[id_] = user.role
        return self.bind(user, id_)

    def can_add(self, user: PlatformUser) -> bool:
        is_known = any(_key(user.email) == _key(s.email or s.id) for s in self.students.all)
        return self.match(user) is Doubt.NO_MATCH and is_usable_id(user.claim) and not is_known


def required_registration(gradebook: Gradebook) -> Registration:
    if registration := registration_of(gradebook):
        return registration
    raise UserError("The site is not registered with a learning platform. Run `pgmlab lti`.")


def platform_of(course: Course, gradebook: Gradebook) -> Platform:
    return Platform(course.root, required_registration(gradebook), services_of(gradebook))


def admit(course: Course, gradebook: Gradebook, user: PlatformUser) -> PlatformUser:
    """After a verified launch. If they come back with no `account`, they wait."""
    known = find_user(gradebook, user.issuer, user.sub)
    if known and known.account:
        return _follow_role(gradebook, known, user.role)
    if user.role is Role.INSTRUCTOR and services_of(gradebook).members_url:
        # Moodle launches a non-editing teacher as an Instructor, but does not list them as one.
        listed = {member.sub: member.role for member in platform_of(course, gradebook).members()}
        if listed.get(user.sub, Role.INSTRUCTOR) is not Role.INSTRUCTOR:
            user = replace(user, role=Role.MARKER)
    with transaction(gradebook):
        known = find_user(gradebook, user.issuer, user.sub)
        if known and known.account:  # by another launch, meanwhile
            return known
        user = replace(user, decided_by=known.decided_by if known else None)
        matcher = Matcher(gradebook, required_registration(gradebook))
        if isinstance(found := matcher.match(user), str):
            return matcher.bind(user, found)
        if user.role is not Role.STUDENT and matcher.can_add(user):
            return matcher.add(user)
        return save_user(gradebook, user)


def account_of(gradebook: Gradebook, user: PlatformUser, role: Role) -> Account | None:
    """None if they are shut out here, or if `role`, the platform's, no longer fits the account."""
    id_ = str(user.account)
    if (account := accounts.find_account(gradebook, id_)) is None:
        with contextlib.suppress(UserError):  # a student's is made when it is first needed
            accounts.student_account(gradebook, id_)
        account = accounts.find_account(gradebook, id_)
    return None if account and role is Role.STUDENT and account.role is not role else account


def fetch_class_list(gradebook: Gradebook, platform: Platform, *, may_add: bool) -> Fetched:
    """Bind the students who match. No one is removed, and the staff come in by launching.

    The others are added only if everyone here is bound, and so cannot be one of them.
    """
    listed = [user for user in platform.members() if user.role is Role.STUDENT]
    holders = Counter(_key(user.claim) for user in listed)
    done, others = Fetched(), []
    with transaction(gradebook):
        matcher = Matcher(gradebook, platform.registration)
        known = {user.sub: user for user in platform_users(gradebook, platform.registration.issuer)}
        for user in listed:
            old = known.get(user.sub)
            if old and (old.account or old.decided_by or old.role is not Role.STUDENT):
                continue
            user = old if old and not user.claim else user  # a launch tells more than the list
            if isinstance(found := matcher.match(user), str) and holders[_key(user.claim)] <= 1:
                matcher.bind(user, found)
                done.matched += 1
            elif found is not Doubt.OTHER_ROLE:
                others.append(user)
        may_add = may_add and all(student.id in matcher.taken for student in matcher.students.all)
        for user in others:
            if may_add and holders[_key(user.claim)] == 1 and matcher.can_add(user):
                matcher.add(user)
                done.added += 1
            else:
                save_user(gradebook, user)
                done.waiting += 1
        if done.added:
            note_class_list(gradebook, platform.registration.issuer)
    return done


def waiting(gradebook: Gradebook) -> list[tuple[PlatformUser, Doubt | None]]:
    """With no doubt, they match by now: the class list has changed, or two of them match."""
    if (registration := registration_of(gradebook)) is None:
        return []
    users = [user for user in platform_users(gradebook, registration.issuer) if not user.account]
    matcher = Matcher(gradebook, registration)
    found = [(user, matcher.match(user)) for user in users]
    return [(user, why if isinstance(why, Doubt) else None) for user, why in found]


def match_by_hand(gradebook: Gradebook, sub: str, label: str | None, by: str) -> PlatformUser:
    """To the student or the member of the staff called `label`. With none, they are added."""
    with transaction(gradebook):
        registration = required_registration(gradebook)
        user, matcher = _listed(gradebook, sub), Matcher(gradebook, registration)
        if user.account:
            raise UserError(f"They are matched already, to {user.account}.")
        user = replace(user, decided_by=by)
        if label is None:
            return matcher.add(user)
        id_ = label if label in matcher.roles else matcher.students.one_called(label)
        if id_ in matcher.taken:
            raise UserError(f"{id_} is matched to another user of the platform. Undo that first.")
        if user.role is Role.STUDENT and matcher.roles[id_] is not Role.STUDENT:
            raise UserError(f"{id_} is on the staff, and the platform calls this user a student.")
        return matcher.bind(user, id_)


def unmatch(gradebook: Gradebook, sub: str, by: str) -> None:
    """They wait from now on. Whatever session or token they got for the account ends."""
    with transaction(gradebook):
        user = _listed(gradebook, sub)
        if user.account == by:
            raise UserError("Your own match is undone by another instructor.")
        if user.account:
            is_revoked = user.account in accounts.revoked(gradebook)
            accounts.end_access(gradebook, user.account, for_good=is_revoked)
        save_user(gradebook, replace(user, account=None, decided_by=by))


def _follow_role(gradebook: Gradebook, user: PlatformUser, role: Role) -> PlatformUser:
    """An instructor whom the platform has made an assistant becomes a marker. No one moves up."""
    if (user.role, role) != (Role.INSTRUCTOR, Role.MARKER):
        return user
    with transaction(gradebook):
        if user.account in {account.id for account in accounts.staff(gradebook)}:
            accounts.add_staff(gradebook, user.account, role)
        return save_user(gradebook, replace(user, role=role))


def _listed(gradebook: Gradebook, sub: str) -> PlatformUser:
    if user := find_user(gradebook, required_registration(gradebook).issuer, sub):
        return user
    raise UserError("The platform has told the site of no such user.")


def _key(value: str) -> str:
    """Only ASCII is folded, as other letters fold into it: a Kelvin sign would pass for a k."""
    return value.lower() if value.isascii() else value
