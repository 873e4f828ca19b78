"""The folders that `[sandbox] read_only` in course.toml lets student code read."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pgmlab.course.location import CONFIG, course_root
from pgmlab.course.rules import FILE, Section, read_section
from pgmlab.errors import CourseError

STEPS = ("source", "release", "submitted", "autograded", "feedback")
STORES = ("attempts", "backups", "gradebook.db", "handouts", "replaced")
PRIVATE = (*STEPS, *STORES, "graders", "reference", "tests")
SYSTEM = ("/proc", "/dev", "/sys", "/etc", "/run")
DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"
PACKAGE = Path(__file__).resolve().parents[1]


class SandboxRules(Section):
    read_only: list[str] = []  # noqa: RUF012


def named_folders(root: Path) -> dict[str, Path]:
    """Each folder by its name in course.toml, whether or not it can be used."""
    rules = read_section(root, "sandbox", SandboxRules) or SandboxRules()
    return {name: (root / Path(name).expanduser()).resolve() for name in rules.read_only}


def read_only_folders(root: Path) -> dict[str, Path]:
    """Each folder by its name in course.toml. One that would give something away is refused."""
    folders = named_folders(root)
    for name, folder in folders.items():
        where = f"{FILE}: `sandbox.read_only` names '{name}'"
        if not folder.is_dir():
            raise CourseError(f"{where}, but there is no folder {folder}.")
        if exposed := next(_exposed(folder, root.resolve()), None):
            raise CourseError(
                f"{where}, which would let student code read {exposed}. "
                "Keep the data in a folder of its own, such as data/ in the course folder."
            )
    return folders


def _exposed(folder: Path, root: Path) -> Iterator[Path]:
    for private in _private_places(root, folder):
        if folder.is_relative_to(private.resolve()):
            yield folder
        elif private.resolve().is_relative_to(folder):
            yield private
    for shared in (Path(tempfile.gettempdir()), Path.home()):  # other runs' folders, and keys
        if shared.resolve().is_relative_to(folder):
            yield shared
    for config in itertools.chain(*(folder.glob("*/" * depth + CONFIG) for depth in range(3))):
        yield config.parent  # another course, or a copy of this one


def _private_places(root: Path, folder: Path) -> Iterator[Path]:
    from pgmlab.course.folder import Course  # slow to import, and it imports this module

    for top in (root, course_root(folder) or root):
        yield from (top / name for name in PRIVATE)
        yield from top.glob(".*")
    course = Course(root)
    yield from (root / getattr(course.directory, f"{step}_directory") for step in STEPS)
    if course.directory.db_url.startswith("sqlite:///"):
        yield root / course.directory.db_url.removeprefix("sqlite:///")
    yield root / course.config.Exchange.get("root", DEFAULT_EXCHANGE)
    yield from (PACKAGE, *map(Path, SYSTEM))
