"""A course folder, laid out and configured as nbgrader does it."""

import contextlib
import difflib
import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from pgmlab.course.location import CONFIG
from pgmlab.errors import CourseError, UserError
from pgmlab.files import write_atomically


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        """`config` is nbgrader's own, when one of its commands or buttons is the caller."""
        self.root = root.resolve()
        self.config = load_config(self.root)  # even then: nbgrader goes on past a broken file
        if config is not None:
            self.config.merge(config)
        self.directory = CourseDirectory(config=self.config, root=str(self.root))

    def source(self, assignment: str) -> Path:
        return self._path(self.directory.source_directory, ".", assignment)

    def release(self, assignment: str) -> Path:
        return self._path(self.directory.release_directory, ".", assignment)

    def submitted(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.submitted_directory, student, assignment)

    def autograded(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.autograded_directory, student, assignment)

    def feedback(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.feedback_directory, student, assignment)

    def assignments(self, names: Sequence[str] | None = None) -> list[str]:
        """The named assignments, or all of them. `ex03` and `source/ex03_em_step/` will do."""
        known = [name for name in _fillers(self.source("*")) if self.source_notebooks(name)]
        return list(dict.fromkeys(_resolve(name, known) for name in names)) if names else known

    def source_notebooks(self, assignment: str) -> list[Path]:
        found = self.source(assignment).glob("*.ipynb")
        return sorted(path for path in found if not path.name.startswith("."))

    def submitters(self, assignment: str) -> list[str]:
        return _fillers(self.submitted("*", assignment))

    def misplaced(self) -> list[Path]:
        """What lies in `submitted/` outside any student's folder for an assignment."""
        top = self.root / self.directory.submitted_directory
        patterns = [self.submitted("*", name) for name in self.assignments()]
        expected = {folder for pattern in patterns for folder in _folders(pattern)}
        found = [*(path for path in top.glob("[!.]*") if path.is_file()), *top.glob("[!.]*/[!.]*")]
        return sorted(path.relative_to(top) for path in found if f"{path}/" not in expected)

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        """One writer at a time: a second waits its turn. The lock goes with its process."""
        with FileLock(self.root / ".pgmlab.lock"):
            yield

    def write_output(self, path: Path, content: bytes) -> None:
        """Write a file that a user asked for, unless the course depends on what is there."""
        write_atomically(path, content)

    def _path(self, step: str, student: str, assignment: str) -> Path:
        return Path(self.directory.format_path(step, student, assignment))


def load_config(root: Path) -> Config:
    if not (root / CONFIG).exists():
        return Config()
    try:
        return PyFileConfigLoader(CONFIG, str(root)).load_config()
    except Exception as error:
        raise CourseError(
            f"{root / CONFIG} cannot be loaded, so nothing was done. "
            f"Correct it first: {type(error).__name__}: {error}"
        ) from error


def _fillers(pattern: Path) -> list[str]:
    """What stands for the one `*` in the names of the folders that match."""
    before, _, after = str(pattern).rpartition("*")
    return sorted(path[len(before) : len(path) - len(after) - 1] for path in _folders(pattern))


def _folders(pattern: Path) -> list[str]:
    """Each with a final slash."""
    before, _, after = str(pattern).rpartition("*")
    return glob.glob(f"{glob.escape(before)}*{glob.escape(after)}/")  # noqa: PTH207


def _resolve(typed: str, known: list[str]) -> str:
    name = Path(typed).name
    if name in known:
        return name
    close = [k for k in known if re.match(rf"{re.escape(name)}(_|$)", k, re.IGNORECASE)]
    if len(close) == 1:
        return close[0]
    guesses = close or difflib.get_close_matches(name, known) or known
    raise UserError(f"There is no assignment '{typed}'. Did you mean: {', '.join(guesses)}?")
