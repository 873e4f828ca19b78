"""nbgrader's release, collect and release-feedback, as commands and as Formgrader's buttons."""

import fnmatch
from pathlib import Path

from nbgrader.exchange import default
from traitlets.config import Config

from pgmlab.commands.telling import collected_lines, remark_lines, returned_lines
from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.workflow.collect import collect_exchange
from pgmlab.workflow.give_back import give_back
from pgmlab.workflow.hand_out import publish


def install_exchange(config: Config) -> None:
    config.ExchangeFactory.release_assignment = f"{__name__}.Publish"
    config.ExchangeFactory.collect = f"{__name__}.Collect"
    config.ExchangeFactory.release_feedback = f"{__name__}.GiveBack"


def chosen_assignments(course: Course, pattern: str) -> list[str]:
    """By nbgrader's pattern, or by a short name that is not the name of another folder."""
    if names := fnmatch.filter(course.assignments(), pattern):
        return names
    if course.source(pattern).is_dir() and not course.source_notebooks(pattern):
        raise UserError(f"{pattern} has no notebook yet. Make one in source/{pattern}/.")
    return course.assignments([pattern])


class _Button(default.Exchange):
    def start(self) -> None:
        try:
            course = Course(Path(self.coursedir.root), self.config)
            for name in chosen_assignments(course, self.coursedir.assignment_id):
                self.press(course, name)
        except UserError as error:
            self.fail(str(error))

    def press(self, course: Course, name: str) -> None:
        raise NotImplementedError

    def includes(self, student: str) -> bool:
        wanted = self.coursedir.student_id or "*"
        is_wanted = student == wanted or fnmatch.fnmatchcase(student, wanted)
        return is_wanted and student not in self.coursedir.student_id_exclude.split(",")

    def tell(self, lines: list[str]) -> None:
        for line in lines:
            self.log.info("%s", "".join(c if c.isprintable() else " " for c in line))


class Publish(_Button, default.ExchangeReleaseAssignment):
    def press(self, course: Course, name: str) -> None:
        self.tell(remark_lines(publish(course, [name])))


class Collect(_Button, default.ExchangeCollect):
    def press(self, course: Course, name: str) -> None:
        def includes(student: str) -> bool:
            may_store = self.update or not course.submitted(student, name).exists()
            return may_store and self.includes(student)

        self.tell(collected_lines(name, collect_exchange(course, name, includes)))
        if not self.update:
            self.tell(["Work that was collected before was not looked at. Use --update for that."])


class GiveBack(_Button, default.ExchangeReleaseFeedback):
    def press(self, course: Course, name: str) -> None:
        done = give_back(course, name, includes=self.includes)
        self.tell(returned_lines(name, done))
        if not any(sent.students for sent in done.sent.values()):  # or it would say "Success"
            raise UserError(f"No feedback on {name} was returned.")
