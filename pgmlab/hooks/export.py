"""`nbgrader export`, with its own columns, but with names quoted and only final scores."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import scorecards
from pgmlab.report.spreadsheet import as_csv

COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email "
    "raw_score late_submission_penalty score max_score"
)


class HonestCsv(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        try:
            course = Course(Path(self.parent.coursedir.root), self.config)
            with open_gradebook(course) as ours:
                content = as_csv(COLUMNS.split(), self._rows(course, ours))
                course.write_output(Path(self.to or "grades.csv"), content)
        except UserError as error:
            raise SystemExit(str(error)) from error

    def _rows(self, course: Course, gradebook: Gradebook) -> Iterator[list[object]]:
        students = {student.id: student for student in gradebook.students}
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            found = scorecards(course, gradebook, assignment.name)
            if any(card.status == "needs_marking" for card in found):
                self.log.warning(
                    "Marking of %s is unfinished: those scores are left empty.", assignment.name
                )
            for card in found:
                if self.student and card.student not in map(str, self.student):
                    continue
                student = students.get(card.student)
                names = [
                    getattr(student, key, None) for key in ("last_name", "first_name", "email")
                ]
                scores = [card.raw_score, card.penalty, card.score]
                yield [
                    *(assignment.name, assignment.duedate, card.timestamp, card.student),
                    *names,
                    *(float(score or 0) if card.status == "graded" else None for score in scores),
                    assignment.max_score,
                ]
