"""Put a class list in the gradebook. No one is ever removed."""

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.students import Students, note_class_list
from pgmlab.record.submission_store import Change
from pgmlab.transports.lms.roster import Listed, Roster


def enrol_all(gradebook: Gradebook, roster: Roster) -> dict[str, Change]:
    """All of them, or no one. Returns what changed for each student."""
    changes: dict[str, Change] = {}
    seen: dict[str, Listed] = {}
    with transaction(gradebook):
        students = Students(gradebook)
        for listed in (listed for listed in roster.people if listed.person.id):
            student, change = students.enrol(listed.person)
            if (other := seen.setdefault(student.id, listed)).person != listed.person:
                problem = f"this and line {other.row.line} are both the student {student.id}."
                raise roster.table.error(listed.row, f"{problem} Correct one of them.")
            changes.setdefault(student.id, change)
        if changes:
            note_class_list(gradebook, roster.table.name)
    return changes
