"""What a worker is sent of the course."""

from collections.abc import Iterator
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.read_only import read_only_folders
from pgmlab.course.rules import FILE


def course_files(root: Path) -> dict[str, bytes]:
    """The graders, the reference, each grader's own folder of `source/`, and the shared data."""
    course = Course(root)
    folders = {"graders": root / "graders", "reference": root / "reference"}
    for grader in (root / "graders").glob("[!._]*"):
        folders[f"source/{grader.stem}"] = course.source(grader.stem)
    files = {
        f"{name}/{path.as_posix()}": (folder / path).read_bytes()
        for name, folder in folders.items()
        for path in _files(folder)
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }
    return files | _shared_data(root)


def _shared_data(root: Path) -> dict[str, bytes]:
    """A folder that is named by its full path has to be on the worker already."""
    folders = read_only_folders(root)
    files = {FILE: (root / FILE).read_bytes()} if folders else {}
    for name, folder in folders.items():
        if Path(name).expanduser().is_absolute() or ".." in Path(name).parts:
            continue
        for path in _files(folder):
            target = (folder / path).resolve()
            # A link out of these folders cannot be read here, so it must not be there.
            if any(target.is_relative_to(allowed) for allowed in folders.values()):
                files[(name / path).as_posix()] = target.read_bytes()
    return files


def _files(folder: Path) -> Iterator[Path]:
    return (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
