"""Whose each bundle of a download is. A name alone never joins two people."""

from collections import Counter
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from pgmlab.record.students import Person, Students
from pgmlab.record.submission_store import is_usable_id
from pgmlab.transports.lms.download import Bundle, Download
from pgmlab.transports.lms.roster import Entry
from pgmlab.words import name_key, words

SAME_NAME = 60  # of 100: a zip may garble accents, or add a group's name


class NoOwner(Exception):
    """Says why."""


@dataclass
class Owners:
    download: Download
    students: Students
    sheet: dict[str, Entry] | None  # by number
    earlier: dict[str, str]  # the student under whom each number was collected before
    has_roster: bool
    by_name: list[str] = field(default_factory=list)
    stand_ins: list[str] = field(default_factory=list)

    def of(self, bundle: Bundle) -> str:
        if not self.download.platform:
            return self._of_label(bundle)
        if self.sheet is not None and (student := self._from_sheet(bundle, self.sheet)):
            return student
        if bundle.number in self.earlier:
            return self.earlier[bundle.number]
        stand_in = "-".join(
            [*words(bundle.name.encode()[:80].decode(errors="ignore")), bundle.number[:20]]
        )
        if self.download.platform == "canvas":
            student, change = self.students.enrol(self._canvas_user(bundle, stand_in))
            self.stand_ins += [student.id] if change == "new" else []
            return student.id
        found = self.students.named(bundle.name)
        names = Counter(name_key(other.name) for other in self.download.bundles)
        is_unique = len(found) == 1 and names[name_key(bundle.name)] == 1
        if is_unique and found[0].id not in self.earlier.values():
            self.by_name.append(found[0].id)
            return found[0].id
        self.stand_ins.append(stand_in)
        return stand_in

    def _canvas_user(self, bundle: Bundle, stand_in: str) -> Person:
        known = [s.id for s in self.students.all if s.lms_user_id == bundle.number]
        if self.has_roster and not known:
            raise NoOwner(f"no student is Canvas user {bundle.number}. Give a new --sheet")
        return Person(known[0] if known else stand_in, lms_user_id=bundle.number)

    def _from_sheet(self, bundle: Bundle, sheet: dict[str, Entry]) -> str:
        if bundle.number not in sheet:
            raise NoOwner(f"number {bundle.number} is not in the sheet")
        person = sheet[bundle.number].person
        if self.download.platform == "moodle" and person.name:
            # A team's folder has its group's number, which may be some participant's too.
            likeness = fuzz.token_set_ratio(
                *(" ".join(words(n)) for n in (bundle.name, person.name))
            )
            if likeness < SAME_NAME and words(bundle.name) != ["participant"]:
                raise NoOwner(f"in the sheet, number {bundle.number} is {person.name}")
        return self.students.enrol(person)[0].id if person.id else ""

    def _of_label(self, bundle: Bundle) -> str:
        found = self.students.called(bundle.name)
        if not self.has_roster:  # the labels are then the ids, and alike is not enough
            found = [s for s in found if s.id.casefold() == bundle.name.casefold()]
        if len(found) > 1:
            raise NoOwner(f"it may be from {' or '.join(s.id for s in found)}. Name it by the id")
        if found:
            return found[0].id
        has_work = any(name.lower().endswith((".ipynb", ".zip")) for name, _ in bundle.members)
        if self.has_roster or not has_work or not is_usable_id(bundle.name):
            raise NoOwner("it matches no student. Name it by an id of `pgmlab roster`")
        return bundle.name
