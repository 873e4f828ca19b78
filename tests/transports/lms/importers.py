"""Small models of Moodle and Canvas: what they hand out, and their rules for what comes back.

Moodle's follow `mod/assign` (`gradingtable.php`, `classes/downloader.php`, and the importers in
`feedback/offline` and `feedback/file`). Canvas's follow `lib/content_zipper.rb`,
`lib/gradebook_importer.rb` and `infer_comment_context_from_filename`.
"""

import csv
import io
import re
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tests.transports.lms.samples import NOTEBOOK, cells

NEVER = datetime(1970, 1, 1)
ENGLISH_DATE = "%A, %d %B %Y, %I:%M %p"
HEADINGS = {  # in English, and in French
    "id": ("Identifier", "Identifiant"),
    "name": ("Full name", "Nom complet"),
    "email": ("Email address", "Adresse de courriel"),
    "status": ("Status", "Statut"),
    "team": ("Group", "Groupe"),
    "due": ("Due date", "Date limite"),
    "grade": ("Grade", "Note"),
    "maximum": ("Maximum grade", "Note maximale"),
    "submitted": ("Last modified (submission)", "Dernière modification (travail remis)"),
    "graded": ("Last modified (grade)", "Dernière modification (note)"),
}
STATUS = {
    "submitted": ("Submitted for grading", "Remis pour évaluation"),
    "draft": ("Draft (not submitted)", "Brouillon (non remis)"),
    "none": ("No submission", "Pas de travail remis"),
    "extension": ("Extension granted until: ", "Prolongation accordée jusqu'au\xa0: "),
}
FRENCH_DAYS = ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@dataclass
class Person:
    name: str
    work: bytes | None = None
    submitted: datetime = datetime(2027, 1, 15, 12)
    is_draft: bool = False
    extension: datetime | None = None
    override: datetime | None = None
    team: tuple[str, int] | None = None  # its name and id
    grade: float | None = None
    graded: datetime | None = None
    feedback: list[str] = field(default_factory=list)

    @property
    def email(self):
        return f"{self.name.split()[0].lower()}@example.org"


@dataclass
class Moodle:
    people: dict[int, Person]  # by participant id
    is_french: bool = False
    is_anonymous: bool = False
    now: datetime = datetime(2027, 1, 25, 9)

    def download(self):
        files = {}
        for number, person in self.people.items():
            name, number = person.team or (
                "Participant" if self.is_anonymous else person.name,
                number,
            )
            if person.work:
                files[f"{name}_{number}_assignsubmission_file/{NOTEBOOK}"] = person.work
        return files

    def worksheet(self):
        people = self.people.values()
        hidden = {"name", "email"} if self.is_anonymous else set()
        hidden |= set() if any(person.team for person in people) else {"team"}
        hidden |= set() if any(person.override for person in people) else {"due"}
        keys = [key for key in HEADINGS if key not in hidden]
        rows = [self._row(number, person) for number, person in self.people.items()]
        header = [HEADINGS[key][self.is_french] for key in keys]
        return as_csv([header, *([row[key] for key in keys] for row in rows)])

    def set_grade(self, number, grade):
        self.now += timedelta(minutes=5)
        self.people[number].grade, self.people[number].graded = grade, self.now

    def import_marks(self, content):
        header, *rows = cells(content.decode("utf-8-sig"), ",")
        columns = [header.index(HEADINGS[key][self.is_french]) for key in ("id", "grade", "graded")]
        for label, text, date in ([row[c] for c in columns] for row in rows):
            number = int(label.removeprefix("Participant"))
            graded = self.people[number].graded
            is_stale = graded and graded > self._strtotime(date) + timedelta(minutes=1)
            grade = float(text.replace(",", ".") if self.is_french else text) if text else -1
            if 0 <= grade <= 20 and grade != self.people[number].grade and not is_stale:
                self.set_grade(number, grade)

    def import_feedback(self, path):
        self.now += timedelta(minutes=5)
        for name in zipfile.ZipFile(path).namelist():
            _, number, kind, plugin, *_ = name.partition("/")[0].split("_")
            assert (kind, plugin) == ("assignsubmission", "file")
            for own, person in self.people.items():
                if int(number) == (person.team[1] if person.team else own):
                    person.feedback.append(name)
                    person.graded = self.now

    def grades(self):
        return {number: person.grade for number, person in self.people.items()}

    def _row(self, number, person):
        sender = next(
            (
                p
                for p in self.people.values()
                if p.work and (p is person or p.team == (person.team or 0))
            ),
            None,
        )
        state = "none" if sender is None else "draft" if sender.is_draft else "submitted"
        status = STATUS[state][self.is_french]
        if person.extension:
            status += f" - {STATUS['extension'][self.is_french]}{self._date(person.extension)}"
        mark = "," if self.is_french else "."
        return {
            "id": f"Participant {number}",
            "name": person.name,
            "email": person.email,
            "status": status,
            "team": person.team and person.team[0],
            "due": self._date(person.override),
            "grade": "" if person.grade is None else f"{person.grade:.2f}".replace(".", mark),
            "maximum": f"20{mark}00",
            "submitted": self._date(sender and sender.submitted),
            "graded": self._date(person.graded),
        }

    def _date(self, moment):
        if moment and self.is_french:
            return f"{FRENCH_DAYS[moment.weekday()]} {moment.day} janvier {moment:%Y, %H:%M}"
        return moment.strftime(ENGLISH_DATE) if moment else "-"

    @staticmethod
    def _strtotime(text):
        """PHP's reads English alone."""
        try:
            return datetime.strptime(text, ENGLISH_DATE)
        except ValueError:
            return NEVER


@dataclass
class Canvas:
    people: dict[int, Person]  # by user id
    anonymous_ids: dict[int, str] = field(default_factory=dict)  # until the grades are posted
    grades: dict[tuple[int, int], str] = field(default_factory=dict)  # by assignment and user
    notes: dict[int, str] = field(default_factory=dict)

    def download(self):
        files = {}
        for user, person in self.people.items():
            who = f"{person.name.replace(' ', '').lower()}_{user}"
            who = f"anon_{self.anonymous_ids[user]}" if self.anonymous_ids else who
            if person.work:
                files[f"{who}_{9000 + user}_{NOTEBOOK}"] = person.work
        return files

    def gradebook(self):
        identity = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        rows = [
            [*identity, "Notes", "Essay (7)", "ex03 (8)", "Current Score"],
            ["    Points Possible", *[""] * 5, "10.00", "20.00", "(read only)"],
        ]
        for user, person in self.people.items():
            marks = [self.grades.get((assignment, user), "") for assignment in (7, 8)]
            who = [person.name, user, f"s{user}", person.email, "M2"]
            rows.append([*who, self.notes.get(user, ""), *marks, "50.00"])
        return as_csv(rows)

    def import_marks(self, content):
        """Every cell counts, even an empty or an old one."""
        header, *rows = cells(content.decode("utf-8-sig"), ",")
        assert header[:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        for row in (row for row in rows if "Points Possible" not in row[0]):
            for heading, cell in zip(header, row, strict=True):
                if heading == "Notes":
                    self.notes[int(row[1])] = cell
                elif (match := re.search(r"\((\d+)\)$", heading)) and not self.anonymous_ids:
                    self.grades[int(match[1]), int(row[1])] = cell

    def import_feedback(self, path):
        """A file must start as one of the student's own did in the download."""
        users = {v: k for k, v in self.anonymous_ids.items()} or {str(u): u for u in self.people}
        for name in zipfile.ZipFile(path).namelist():
            _, who, attachment, *_ = name.split("_")
            if int(attachment) == 9000 + users[who]:
                self.people[users[who]].feedback.append(name)
