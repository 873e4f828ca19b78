"""What handing in late costs."""

from nbgrader.preprocessors import AssignLatePenalties

from pgmlab.course.folder import Course, importable
from pgmlab.course.location import CONFIG
from pgmlab.errors import CourseError


class LateRule:
    """The penalty plugin that nbgrader is configured with. It may lie in the course folder."""

    def __init__(self, course: Course) -> None:
        try:
            with importable(course.root):
                step = AssignLatePenalties(config=course.config)
                step.init_plugin()
        except Exception as error:
            raise CourseError(f"The late penalty in {CONFIG} cannot be used: {error}") from error
        self.plugin = step.plugin_inst

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        """On one notebook's score, and never more than it. None if the rule takes nothing."""
        try:
            penalty = self.plugin.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else min(max(float(penalty), 0), score)
        except Exception as error:
            raise CourseError(
                f"The late penalty plugin {type(self.plugin).__name__} failed on the work of "
                f"{student}: {type(error).__name__}: {error}"
            ) from error
