"""Say where in a course's own code an error comes from."""

import contextlib
import re
import traceback
from collections.abc import Iterator

from pgmlab.errors import CourseError, UserError

COURSE_FILE = re.compile(r".*/((?:graders|reference|tests/answers)/.*\.py)")


def located(error: BaseException) -> str:
    """The error, with the last line of the course that led to it, and the grader's if another."""
    places = _places(error)
    callers = [place for place in places if not place.startswith("reference/")]
    where = ", called from ".join(dict.fromkeys(places[-1:] + callers[-1:]))
    told = error.msg if isinstance(error, SyntaxError) else error
    return f"{type(error).__name__}: {told}" + (f" ({where})" if where else "")


@contextlib.contextmanager
def as_course_faults() -> Iterator[None]:
    """An error that passed through a grader is told as the course's, not shown as a traceback."""
    try:
        yield
    except Exception as error:
        if isinstance(error, UserError) or not _places(error):
            raise
        raise CourseError(f"A grader raised {located(error)}") from None


def _places(error: BaseException) -> list[str]:
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
    found = ((COURSE_FILE.fullmatch(file), line) for file, line in lines)
    return [f"{m[1]}, line {line}" for m, line in found if m and "site-packages" not in m[1]]
