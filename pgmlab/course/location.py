"""Where a course is. Kept apart from `folder`, which takes a second to import nbgrader."""

from pathlib import Path

from pgmlab.errors import UserError

CONFIG = "nbgrader_config.py"
GRADEBOOK = "gradebook.db"


def course_root(start: Path | None = None) -> Path | None:
    """The course that `start`, or the current folder, is in."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        configs = [path for path in folder.glob("nbgrader_config.*") if path.is_file()]
        # A student's folder has a configuration too, but no sources.
        moves_source = any(b"source_directory" in path.read_bytes() for path in configs)
        if configs and ((folder / "source").is_dir() or moves_source):
            return folder
    return None


def current_course_root() -> Path:
    if root := course_root():
        return root
    raise UserError("This is not a course folder. Go to one, or make one with `pgmlab init DIR`.")


def bundled_course() -> Path:
    """The course that comes with pgmlab: inside an installed package, or around a checkout's."""
    package = Path(__file__).resolve().parents[1]
    return package / "_course" if (package / "_course").is_dir() else package.parent
