"""Add a class list, and list the class."""

from dataclasses import dataclass

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.exemptions import withdrawn
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.students import DETAILS, Person
from pgmlab.record.submission_store import Change
from pgmlab.transports.lms.enrolment import enrol_all
from pgmlab.transports.lms.roster import read_roster
from pgmlab.transports.lms.table import Upload
from pgmlab.transports.remarks import Remark, RemarkKind


@dataclass
class Enrolment:
    changes: dict[str, Change]  # by student
    remarks: list[Remark]


def import_class_list(course: Course, upload: Upload) -> Enrolment:
    """All of it, or nothing. No one is removed."""
    roster = read_roster(upload)
    remarks = roster.skipped + [
        Remark(RemarkKind.ROW_WITHOUT_ADDRESS, line=listed.row.line)
        for listed in roster.people
        if not listed.person.id
    ]
    with open_gradebook(course) as gradebook:
        changes = enrol_all(gradebook, roster)
        others = sorted(student.id for student in gradebook.students if student.id not in changes)
    if not changes:
        why = [remark.in_words() for remark in remarks[:5]]
        raise UserError("\n".join([f"{upload.name} lists no student.", *why]))
    ids = [listed.person.id for listed in roster.people]
    if renamed := [id_ for id_ in ids if id_ and id_ not in changes]:
        remarks.append(Remark(RemarkKind.KEPT_THEIR_ID, students=renamed))
    if others:
        remarks.append(Remark(RemarkKind.NOT_IN_THE_LIST, students=others))
    return Enrolment(changes, remarks)


def class_list(course: Course) -> list[Person]:
    """In the order of their ids, without those who have left."""
    with open_gradebook(course) as gradebook:
        gone = withdrawn(gradebook)
        people = [
            Person(student.id, **{key: getattr(student, key) or "" for key in DETAILS})
            for student in gradebook.students
            if student.id not in gone
        ]
    return sorted(people, key=lambda person: person.id)
