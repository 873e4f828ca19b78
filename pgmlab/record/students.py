"""The students of the course, found by what a sheet or a file name says of them."""

from dataclasses import dataclass

from nbgrader import api

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put, rows_of
from pgmlab.record.submission_store import Change
from pgmlab.record.tables.people import settings, student_numbers
from pgmlab.words import name_key

DETAILS = ("first_name", "last_name", "email", "lms_user_id")  # nbgrader's columns


@dataclass(frozen=True)
class Person:
    """As a row describes them. `id` is the one that they get if they are new."""

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""  # Canvas's, which lasts; never Moodle's participant id
    number: str = ""  # the university's, which Canvas calls the SIS ID

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Students:
    def __init__(self, gradebook: api.Gradebook) -> None:
        self.gradebook = gradebook
        self.all: list[api.Student] = list(gradebook.students)
        self.numbers = {row.student: row.number for row in rows_of(gradebook, student_numbers)}

    def find(self, person: Person) -> api.Student | None:
        """Never by name."""
        own = {key.casefold() for key in (person.id, person.email) if key}
        found = [s for s in self.all if person.lms_user_id and s.lms_user_id == person.lms_user_id]
        found = found or [s for s in self.all if s.id == person.id]
        found = found or [s for s in self.all if own & {s.id.casefold(), _email(s)}]
        if len(found) > 1:
            ids = " or ".join(student.id for student in found)
            raise UserError(f"{person.id} may be {ids}. Correct them in Formgrader's students.")
        if found and person.lms_user_id and found[0].lms_user_id not in (None, person.lms_user_id):
            raise UserError(
                f"{found[0].id} is Canvas user {found[0].lms_user_id} in the gradebook, but "
                f"{person.lms_user_id} in this file. Is it from another course, or was it edited?"
            )
        return found[0] if found else None

    def numbered(self, number: str) -> list[api.Student]:
        return [s for s in self.all if self.numbers.get(s.id, "").casefold() == number.casefold()]

    def one_called(self, label: str) -> str:
        """The id of the student whom a person typed."""
        found = [student.id for student in self.called(label)]
        if len(found) > 1:
            raise UserError(f"'{label}' may be {' or '.join(found)}. Give the id.")
        if not found:
            raise UserError(f"There is no student '{label}'. `pgmlab roster` lists or adds them.")
        return found[0]

    def named(self, name: str) -> list[api.Student]:
        key = name_key(name)
        return [s for s in self.all if key and key == name_key(full_name(s))]

    def called(self, label: str) -> list[api.Student]:
        """All whom it may mean: by id, by e-mail address, or else by name."""
        key = name_key(label)
        exact = [s for s in self.all if s.id == label]
        exact = exact or [s for s in self.all if label.casefold() in {s.id.casefold(), _email(s)}]
        by_address = [s for s in self.all if name_key((s.email or s.id).partition("@")[0]) == key]
        return (exact or list(dict.fromkeys(by_address + self.named(label)))) if key else []

    def enrol(self, person: Person) -> tuple[api.Student, Change]:
        """Nothing is erased. For many students, put one transaction around them all."""
        with transaction(self.gradebook):
            return self._enrol(person)

    def _enrol(self, person: Person) -> tuple[api.Student, Change]:
        student = self.find(person)
        change: Change = "unchanged"
        if student is None:
            student, change = api.Student(id=person.id), "new"
            self.gradebook.db.add(student)
            self.all.append(student)
        if person.number and self.numbers.get(student.id) != person.number:
            self.numbers[student.id] = person.number
            put(self.gradebook, student_numbers, {"student": student.id}, number=person.number)
        details = {key: value for key in DETAILS if (value := getattr(person, key))}
        if not person.first_name and full_name(student):  # a name in one piece tells less
            details.pop("last_name", None)
        for key, value in details.items():
            if getattr(student, key) != value:
                setattr(student, key, value)
                change = "new" if change == "new" else "updated"
        return student, change


def note_class_list(gradebook: api.Gradebook, file: str) -> None:
    with transaction(gradebook):
        put(gradebook, settings, {"name": "roster"}, value=file)


def has_class_list(gradebook: api.Gradebook) -> bool:
    """Grading adds students too, but only by their id."""
    is_described = any(student.email or student.last_name for student in gradebook.students)
    return is_described or bool(rows_of(gradebook, settings, name="roster"))


def full_name(student: api.Student) -> str:
    return f"{student.first_name or ''} {student.last_name or ''}".strip()


def _email(student: api.Student) -> str:
    return (student.email or student.id).casefold()
