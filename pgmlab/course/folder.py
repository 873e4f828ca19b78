"""A course folder, laid out and configured as nbgrader does it."""

import contextlib
import glob
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from nbgrader.coursedir import CourseDirectory
from rapidfuzz import fuzz, process
from traitlets import TraitError
from traitlets.config import Config, PyFileConfigLoader

from pgmlab.course.location import CONFIG, GRADEBOOK
from pgmlab.course.outputs import require_replaceable
from pgmlab.course.read_only import named_folders
from pgmlab.errors import CourseError, UserError
from pgmlab.files import write_atomically


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        """`config` is nbgrader's own, when one of its commands or buttons is the caller."""
        self.root = root.resolve()
        self.config = load_config(self.root)  # even then: nbgrader goes on past a broken file
        if config is not None:
            self.config.merge(config)
        try:
            self.directory = CourseDirectory(config=self.config, root=str(self.root))
        except TraitError as error:
            raise CourseError(f"{CONFIG} has a setting that cannot be used: {error}") from error
        if "db_url" not in self.config.CourseDirectory:
            self.directory.db_url = default_db_url(self.directory)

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
        return list(dict.fromkeys(resolve(name, known) for name in names)) if names else known

    def require_sources(self) -> None:
        """A mistyped setting must not look like a course whose assignments have all gone."""
        name = self.directory.source_directory
        if (self.root / "source").is_dir() and not (self.root / name).is_dir():
            raise CourseError(
                f"{CONFIG} sets source_directory to '{name}', but the course has no such folder. "
                "Correct the setting, or rename source/."
            )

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
        """One writer at a time: a second waits its turn. The lock goes with its process.

        The thread that holds it may take it again.
        """
        with FileLock(self.root / ".pgmlab.lock", is_singleton=True):
            yield

    def write_output(self, path: Path, content: bytes) -> None:
        """Write a file that a user asked for, unless the course depends on what is there."""
        if path.exists() and not (path.is_file() or path.is_dir()):  # such as /dev/stdout
            path.write_bytes(content)
            return
        self.check_output(path)
        write_atomically(path.resolve(), content)

    def check_output(self, path: Path) -> None:
        """For a command to ask before it does anything that cannot be done twice."""
        steps = ("source", "release", "submitted", "autograded", "feedback", "solution")
        folders = [getattr(self.directory, f"{step}_directory") for step in steps]
        shared = named_folders(self.root).values()
        require_replaceable(path, self.root, [*folders, *map(str, shared)])

    def _path(self, step: str, student: str, assignment: str) -> Path:
        return Path(self.directory.format_path(step, student, assignment))


def default_db_url(directory: CourseDirectory) -> str:
    """nbgrader's own default is not quoted, so a `?` or `%` in the path would lead elsewhere."""
    return f"sqlite:///{quote(str(Path(directory.root, GRADEBOOK).absolute()))}"


@contextlib.contextmanager
def importable(root: Path) -> Iterator[None]:
    """As under nbgrader's commands, the configuration can use modules that lie beside it."""
    sys.path.append(str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))


def load_config(root: Path) -> Config:
    if not (root / CONFIG).exists():
        return Config()
    try:
        with importable(root):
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


def resolve(typed: str, known: list[str]) -> str:
    name = Path(typed).name
    if name in known:
        return name
    close = [k for k in known if re.match(rf"{re.escape(name)}(_|$)", k, re.IGNORECASE)]
    if len(close) == 1:
        return close[0]
    alike = process.extract(name, known, scorer=fuzz.ratio, limit=3, score_cutoff=60)
    guesses = close or [guess for guess, _, _ in alike] or known
    raise UserError(f"There is no assignment '{typed}'. Did you mean: {', '.join(guesses)}?")
