"""Bring the work in a download into `submitted/`, with what the platform's sheet says of it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.errors import Unreadable, UserError
from pgmlab.intake.files import TIMESTAMP
from pgmlab.limits import Limits
from pgmlab.record.deadlines import extend_at_least
from pgmlab.record.gradebook import transaction
from pgmlab.record.groups import set_groups
from pgmlab.record.moving import HasOtherWork, move_submission
from pgmlab.record.origins import Origin, forget_time, origins_of, record_draft, record_origin
from pgmlab.record.settings import course_zone
from pgmlab.record.students import Students
from pgmlab.record.submission_store import read_stamp, stamp, store_submission, stored_files
from pgmlab.record.submitted import submission_version
from pgmlab.text import counted
from pgmlab.transports.lms.download import Download
from pgmlab.transports.lms.enrolment import enrol_all
from pgmlab.transports.lms.owners import Owners
from pgmlab.transports.lms.platform import Bundle, HandIn, NoOwner, Sheet
from pgmlab.transports.lms.roster import Listed, Roster
from pgmlab.transports.remarks import Collected, Remark, RemarkKind


class _Work(NamedTuple):
    bundle: Bundle
    student: str
    earlier: str  # under whom it was collected before, or else the student
    rows: list[Listed]


@dataclass
class Collector:
    """Hold `course.exclusive()` while it runs."""

    course: Course
    gradebook: Gradebook
    name: str
    download: Download
    limits: Limits

    def __post_init__(self) -> None:
        platform = self.download.platform
        self.done = Collected(left_out=list(self.download.left_out))
        self.origins = origins_of(
            self.gradebook, self.name, platform=platform.name if platform else ""
        )
        self.sheet: Sheet | None = None
        self.zone: ZoneInfo | None = None
        self.in_sheet: set[str] = set()

    def run(self, roster: Roster | None, timezone: str | None) -> Collected:
        with transaction(self.gradebook):
            self.zone = course_zone(self.gradebook, timezone)
            if roster:
                self._take_in(roster)
            owners = Owners(self.gradebook, self.download, self.origins)
            works = self._find_owners(owners)
            self._record_teams(owners, works)
        claims = Counter(work.student for work in works)
        # Moves come first, as one may free a student's place for their own work.
        for work in sorted(works, key=lambda work: work.earlier == work.student):
            try:
                if claims[work.student] > 1:
                    raise NoOwner(
                        f"another name also means {work.student}. Put theirs in one folder"
                    )
                if work.earlier != work.student:
                    self._move(work.earlier, work.student)
                self._store(work)
            except (NoOwner, Unreadable) as why:
                self._leave_out(work.bundle, why)
        self._record_extensions(works)
        if owners.by_name:
            self._remark(
                RemarkKind.MATCHED_BY_NAME, students=counted(len(owners.by_name), "student")
            )
        if owners.stand_ins:
            self._remark(RemarkKind.STAND_INS, students=owners.stand_ins)
        if any(work.bundle.is_anonymous and work.student not in self.in_sheet for work in works):
            self._remark(RemarkKind.ANONYMOUS)
        return self.done

    def _take_in(self, roster: Roster) -> None:
        if platform := self.download.platform:
            if roster.platform != platform.name:
                raise UserError(
                    f"The download is {platform.name.title()}'s, but {roster.table.name} is not "
                    f"{platform.sheet_title}."
                )
            self.sheet = platform.sheet(roster)
        self.done.remarks += roster.skipped
        self.in_sheet = set(enrol_all(self.gradebook, roster))

    def _find_owners(self, owners: Owners) -> list[_Work]:
        works = []
        for bundle in self.download.bundles:
            try:
                rows = self.sheet.rows_of(bundle) if self.sheet else []
                student = owners.of(bundle, rows)
                works.append(_Work(bundle, student, owners.collected_as(bundle) or student, rows))
            except NoOwner as why:
                self._leave_out(bundle, why)
        if self.sheet and not works:
            raise UserError(
                f"No one in the download is in {self.sheet.table.name}. Are both of the same "
                "assignment? Nothing was collected."
            )
        return works

    def _record_teams(self, owners: Owners, works: list[_Work]) -> None:
        """An anonymous team has no members to record: its mark reaches their rows by its name."""
        if self.sheet and self.in_sheet and any(self.sheet.team_of(w.bundle) for w in works):
            groups = {
                owners.students.enrol(listed.person)[0].id: team
                for team, members in self.sheet.teams().items()
                for listed in members
                if listed.person.id
            }
            set_groups(self.course, self.gradebook, self.name, groups)
            self._remark(RemarkKind.TEAMS)

    def _record_extensions(self, works: list[_Work]) -> None:
        """For those without work too: they may yet hand in, or share a group's."""
        if self.sheet is None:
            return
        holders = {
            r.number: w.student for w in works if w.student in self.done.changes for r in w.rows
        }
        students = Students(self.gradebook)
        until: dict[str, datetime] = {}
        for listed in self.sheet.roster.people:
            if due := self.sheet.hand_in("", listed.row, self.zone).due:
                known = students.find(listed.person) if listed.person.id else None
                if student := known.id if known else holders.get(listed.number):
                    until[student] = max(due, until.get(student, due))
        if extended := extend_at_least(self.gradebook, self.name, until):
            self._remark(RemarkKind.EXTENDED, students=extended)

    def _move(self, old: str, new: str) -> None:
        try:
            is_same_person = old not in self.in_sheet  # or else they have left a team
            move_submission(self.course, self.gradebook, self.name, old, new, is_same_person)
        except HasOtherWork as error:
            raise NoOwner(
                f"it was collected as {old}, but is from {new}, who has other work"
            ) from error
        self._remark(RemarkKind.MOVED, old=old, student=new)

    def _store(self, work: _Work) -> None:
        bundle, student = work.bundle, work.student
        told = HandIn()
        if self.sheet and work.rows:
            told = self.sheet.hand_in(student, work.rows[0].row, self.zone)
        self.done.remarks += [remark for remark in told.remarks if remark not in self.done.remarks]
        files, folder = bundle.read(self.limits), self.course.submitted(student, self.name)
        before = stored_files(folder)
        old_stamp = before.pop(TIMESTAMP, b"")
        if told.time and before != files and told.time < (read_stamp(old_stamp) or datetime.min):
            raise NoOwner(f"later work from {student} was collected before. Download it again")
        if told.time:
            files[TIMESTAMP] = stamp(told.time)
        elif old_stamp and before == files:
            files[TIMESTAMP] = old_stamp
        if before != files and TIMESTAMP not in files:  # first, in case this is killed
            forget_time(self.gradebook, self.name, student)
        change = store_submission(self.course, student, self.name, files)
        with transaction(self.gradebook):
            self._record_origin(work)
            if work.rows:
                version = submission_version(folder) if told.is_draft else None
                record_draft(self.gradebook, self.name, student, version)
        self.done.changes[student] = change
        if told.is_draft:
            self._remark(RemarkKind.DRAFT, student=student)
        if bundle.is_late:
            self._remark(RemarkKind.CALLED_LATE, student=student)

    def _record_origin(self, work: _Work) -> None:
        if (platform := self.download.platform) is None:
            return
        old = next((origin for origin in self.origins if origin.student == work.student), None)
        number = work.rows[0].number if work.rows else work.bundle.number
        if old and platform.identity(platform.bundle_of(old)) & platform.identity(work.bundle):
            number = number if work.rows else old.number
        elif old:
            self._remark(RemarkKind.OTHER_NUMBERS, assignment=self.name)
        origin = Origin(work.student, platform.name, number, work.bundle.prefix)
        record_origin(self.gradebook, self.name, origin)

    def _leave_out(self, bundle: Bundle, why: Exception) -> None:
        paths = [entry.path for _, entry in bundle.files]
        more = [f"and {counted(len(paths) - 3, 'more file')}"] if paths[3:] else []
        self.done.left_out.append(Remark(RemarkKind.LEFT_OUT, files=paths[:3] + more, why=str(why)))

    def _remark(self, kind: RemarkKind, **details: object) -> None:
        if (remark := Remark(kind, **details)) not in self.done.remarks:
            self.done.remarks.append(remark)
