"""Formgrader's totals and states, from the scorecards that `pgmlab status` reads.

nbgrader adds up whatever its tables hold: marks of replaced answers, and of an old assignment.
"""

from pathlib import Path
from statistics import fmean
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.formgrader import kinds_of_cells
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard, scorecards

Row = dict[str, Any]
SUBTOTALS = {"code": "code_score", "written": "written_score", "task": "task_score"}
SCORES = ("score", *SUBTOTALS.values())
UNKNOWN: Row = dict.fromkeys(SCORES)
UNKNOWN |= {"submitted": False, "autograded": False, "needs_manual_grade": False}


class ScorecardAPI(NbGraderAPI):
    def get_submissions(self, assignment_id: str) -> list[Row]:
        totals = self._totals(assignment_id)
        return self._submissions(
            assignment_id, [s for s in totals if totals[s]["submitted"]], totals
        )

    def get_submission(self, assignment_id: str, student_id: str, **_: Any) -> Row:
        totals = self._totals(assignment_id, only=[student_id])
        return self._submissions(assignment_id, [student_id], totals)[0]

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        totals = self._totals(assignment_id, notebook_id)
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return [row | totals.get(row["student"], UNKNOWN) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        return [
            row | self._totals(assignment_id, row["name"], [student_id]).get(student_id, UNKNOWN)
            for row in super().get_student_notebook_submissions(student_id, assignment_id)
        ]

    def get_students(self) -> list[Row]:
        scores = self._sums()
        return [row | {"score": scores.get(row["id"])} for row in super().get_students()]

    def get_student(self, student_id: str, **options: Any) -> Row | None:
        row = super().get_student(student_id, **options)
        return row and row | {"score": self._sums([student_id]).get(student_id)}

    def get_assignment(self, assignment_id: str, **options: Any) -> Row | None:
        row = super().get_assignment(assignment_id, **options)
        return row and row | _means(self._totals(assignment_id) if row["num_submissions"] else {})

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        rows = []
        for row in super().get_notebooks(assignment_id):
            totals = self._totals(assignment_id, row["name"])
            waits = any(total["needs_manual_grade"] for total in totals.values())
            rows.append(row | _means(totals) | {"needs_manual_grade": waits})
        return rows

    def _submissions(self, name: str, students: list[str], totals: dict[str, Row]) -> list[Row]:
        with self.gradebook as gradebook:
            names = {
                student.id: {"first_name": student.first_name, "last_name": student.last_name}
                for student in gradebook.students
            }
            stored = [row for row in gradebook.assignments if row.name == name]
            maxima = {f"max_{key}": getattr(row, f"max_{key}") for row in stored for key in SCORES}
        bare = super().get_submission  # as if ungraded, it gives only the name and the time
        return [
            bare(name, student, {student}, names) | maxima | totals.get(student, UNKNOWN)
            for student in students
        ]

    def _sums(self, only: list[str] | None = None) -> dict[str, float]:
        sums: dict[str, float] = {}
        for name in self.get_source_assignments():
            for student, total in self._totals(name, only=only).items():
                if total["score"] is not None:
                    sums[student] = sums.get(student, 0) + total["score"]
        return sums

    def _totals(
        self, name: str, notebook: str = "", only: list[str] | None = None
    ) -> dict[str, Row]:
        """By student. Empty if the course cannot be read: the buttons then say why."""
        try:
            course = Course(Path(self.coursedir.root), self.config)
            with open_gradebook(course) as gradebook:
                kinds = kinds_of_cells(gradebook, name)
                cards = scorecards(course, gradebook, name, only=only, with_withdrawn=True)
        except UserError as error:
            self.log.error("%s", error)
            return {}
        return {card.student: _total(card, kinds, notebook) for card in cards}


def _total(card: Scorecard, kinds: dict[str, str], notebook: str) -> Row:
    """Of one notebook, or of all."""
    if card.score is None:
        return UNKNOWN | {"submitted": card.status != "missing"}
    cells = {key: cell for key, cell in card.cells.items() if notebook in ("", cell.notebook)}
    parts: dict[str, float] = dict.fromkeys(SUBTOTALS.values(), 0)
    for key, cell in cells.items():
        parts[SUBTOTALS[kinds[key]]] += cell.score or 0
    score = sum(parts.values()) - card.penalties.get(notebook, 0) if notebook else card.score
    return parts | {
        "score": score,
        "submitted": True,
        "autograded": True,
        "needs_manual_grade": any(cell.is_waiting for cell in cells.values()),
    }


def _means(totals: dict[str, Row]) -> Row:
    graded = [total for total in totals.values() if total["autograded"]]
    return {f"average_{key}": fmean(t[key] for t in graded) if graded else None for key in SCORES}
