"""Collect an assignment from a download."""

import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import Unreadable, UserError
from pgmlab.intake.files import TIMESTAMP
from pgmlab.limits import Limits
from pgmlab.record import settings as store
from pgmlab.record import tables
from pgmlab.record.dates import parse_utc
from pgmlab.record.deadlines import released
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.moments import NoZone, read_moment
from pgmlab.record.recorder import SUBMISSIONS
from pgmlab.record.students import Students
from pgmlab.record.submission_store import REPLACED, store_submission, stored_files
from pgmlab.text import counted
from pgmlab.transports.lms.archive import open_download
from pgmlab.transports.lms.download import Bundle, Download, sort_download
from pgmlab.transports.lms.enrolment import enrol_all, has_roster
from pgmlab.transports.lms.owners import NoOwner, Owners
from pgmlab.transports.lms.reassign import reassign
from pgmlab.transports.lms.roster import Entry, entries, platform_of
from pgmlab.transports.lms.table import Table, read_table
from pgmlab.transports.lms.teams import name_after_members
from pgmlab.workflow.regroup import regroup
from pgmlab.workflow.release import released_folder


@dataclass
class Collected:
    changes: dict[str, str] = field(default_factory=dict)  # by student
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        counts = Counter(self.changes.values())
        lines = [", ".join(f"{counts[c]} {c}" for c in ("new", "updated", "unchanged")) + "."]
        if updated := [student for student, change in self.changes.items() if change == "updated"]:
            lines.append(f"Updated, with the old work kept in {REPLACED}/: {', '.join(updated)}")
        lines += dict.fromkeys(self.notes)
        if self.left_out:
            lines += ["NOT COLLECTED:", *(f"  {line}" for line in self.left_out)]
        return lines


def collect_download(
    course: Course, name: str, path: Path, sheet: Path | None = None, timezone: str | None = None
) -> Collected:
    if course.root.is_relative_to(path.resolve()):
        raise UserError(f"{path} holds the course itself. Name the folder of the students' work.")
    table = read_table(sheet) if sheet else None
    source = read_source(course, name)
    limits = source.assignment.limits
    with open_download(path) as members, course.exclusive(), open_gradebook(course) as gradebook:
        if not members:
            raise UserError(f"{path} holds no file.")
        if sum(member.size for member in members) > shutil.disk_usage(course.root).free:
            raise UserError(f"Unpacked, {path} is larger than the free space on this disk.")
        released(gradebook, name)
        download = sort_download(members, name, released_folder(source))
        zone = store.course_zone(gradebook, timezone)
        return _Collecting(course, gradebook, name, download, table, zone, limits).run()


@dataclass
class _Collecting:
    course: Course
    gradebook: Gradebook
    name: str
    download: Download
    table: Table | None
    zone: ZoneInfo | None
    limits: Limits
    done: Collected = field(default_factory=Collected)

    def run(self) -> Collected:
        self.done.left_out += self.download.left_out
        sheet = self._read_sheet(self.table) if self.table else None
        earlier = self._collected_numbers()
        students = Students(self.gradebook)
        owners = Owners(self.download, students, sheet, earlier, has_roster(self.gradebook))
        owned = []
        for bundle in self.download.bundles:
            try:
                owned.append((owners.of(bundle), bundle))
            except NoOwner as why:
                self._leave_out(bundle, why)
        self.gradebook.db.commit()
        claims = Counter(student for student, _ in owned)
        # Moves come first, as one may free a student's place for their own work.
        owned.sort(key=lambda pair: earlier.get(pair[1].number, pair[0]) == pair[0])
        for student, bundle in owned:
            try:
                if claims[student] > 1:
                    raise NoOwner(f"another name also means {student}. Put theirs in one folder")
                if (old := earlier.get(bundle.number, student)) != student:
                    reassign(self.course, self.gradebook, self.name, old, student)
                    self.done.notes.append(f"{old} is {student}: the work and its marks moved.")
                self._store(student, bundle, self._time(student, (sheet or {}).get(bundle.number)))
            except (NoOwner, Unreadable) as why:
                self._leave_out(bundle, why)
        self._explain(owners)
        return self.done

    def _read_sheet(self, table: Table) -> dict[str, Entry]:
        platform = self.download.platform
        if platform and platform_of(table) != platform:
            wanted = "Moodle's grading worksheet" if platform == "moodle" else "Canvas's gradebook"
            raise UserError(
                f"The download is {platform.title()}'s, but {table.path} is not {wanted}."
            )
        found, skipped = entries(table)
        sheet = {entry.number: entry for entry in found}
        teams = name_after_members(self.download, table, found, self._collected_numbers())
        if platform and not any(bundle.number in sheet for bundle in self.download.bundles):
            raise UserError(
                f"No one in the download is in {table.path}. Are both of the same assignment? "
                "Nothing was collected."
            )
        self.done.notes += skipped
        enrol_all(self.gradebook, table, found)
        if teams:
            students = Students(self.gradebook)
            members = {
                students.enrol(entry.person)[0].id: name
                for name, team in teams.items()
                for entry in team
            }
            regroup(self.course, self.gradebook, self.name, members)
            self.done.notes.append(f"The worksheet's {counted(len(teams), 'group')} share marks.")
        return sheet

    def _collected_numbers(self) -> dict[str, str]:
        """The student under whom each of the platform's numbers was collected before."""
        where = {"assignment": self.name, "platform": self.download.platform}
        return {
            r.number: r.student
            for r in store.rows_of(self.gradebook, tables.people.origins, **where)
        }

    def _time(self, student: str, entry: Entry | None) -> datetime | None:
        if entry is None or self.table is None or self.download.platform != "moodle":
            return None
        column, notes = self.table.column("submitted"), self.done.notes
        if column is None:
            notes.append("No times were read: the worksheet has none in English or French.")
            return None
        try:
            moment = read_moment(entry.row.text(column), self.zone)
        except NoZone:
            notes.append(
                "No times were read, so no one is late: the course has no time zone. Collect "
                "again with the one of your Moodle profile, like --timezone Europe/Paris."
            )
        except ValueError as error:
            notes.append(f"No time was read for {student}, on line {entry.row.line}: {error}")
        else:
            if self.zone:
                notes.append(f"The worksheet's times were read in {self.zone} (see --timezone).")
            return moment
        return None

    def _store(self, student: str, bundle: Bundle, moment: datetime | None) -> None:
        files = bundle.read(self.limits)
        before = stored_files(self.course.submitted(student, self.name))
        old_stamp = before.pop(TIMESTAMP, b"")
        if moment and before != files and moment < _stamped(old_stamp):
            raise NoOwner(f"later work from {student} was collected before. Download it again")
        if moment:
            files[TIMESTAMP] = f"{moment:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
        elif old_stamp and before == files:
            files[TIMESTAMP] = old_stamp
        change = store_submission(self.course, student, self.name, files)
        self.done.changes[student] = change
        if change == "updated" and TIMESTAMP not in files:  # the old time is of other work
            key = {"assignment_id": released(self.gradebook, self.name).id, "student_id": student}
            self.gradebook.db.execute(SUBMISSIONS.update().filter_by(**key).values(timestamp=None))
        if platform := self.download.platform:
            key = {"assignment": self.name, "student": student}
            old = store.rows_of(self.gradebook, tables.people.origins, **key, platform=platform)
            if old and old[0].number != bundle.number:
                self.done.notes.append(
                    f"WARNING: students have other numbers than when {self.name} was last "
                    "collected. If this is another assignment's download, collect the right one."
                )
            origin = {"platform": platform, "number": bundle.number, "prefix": bundle.prefix}
            store.put(self.gradebook, tables.people.origins, key, **origin)
        self.gradebook.db.commit()
        if bundle.is_late:
            self.done.notes.append(f"Canvas calls {student} late. It gives no time to record.")

    def _leave_out(self, bundle: Bundle, why: Exception) -> None:
        paths = [member.path for _, member in bundle.members]
        more = f" and {counted(len(paths) - 3, 'more file')}" if paths[3:] else ""
        self.done.left_out.append(f"{', '.join(paths[:3])}{more}: {why}.")

    def _explain(self, owners: Owners) -> None:
        if owners.by_name:
            matched = counted(len(owners.by_name), "student")
            self.done.notes.append(f"Matched by name alone: {matched}. --sheet is surer.")
        if owners.stand_ins:
            self.done.notes.append(
                f"Known by name and number only: {', '.join(owners.stand_ins)}. "
                "Collect again with --sheet to say who they are."
            )


def _stamped(content: bytes) -> datetime:
    try:
        return parse_utc(content.decode() or None) or datetime.min
    except ValueError:
        return datetime.min
