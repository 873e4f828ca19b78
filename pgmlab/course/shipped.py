"""The assignments that come with pgmlab, and the copy that a course keeps of what it was given.

A file is known by its path in the shipped course, such as `source/quiz/quiz.ipynb`.
"""

import io
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from pgmlab.course.fingerprint import essentials
from pgmlab.course.folder import Course
from pgmlab.course.imports import modules_used
from pgmlab.course.location import bundled_course
from pgmlab.errors import CourseError
from pgmlab.files import write_atomically

Files = dict[str, bytes]

OWN_FOLDER = ".pgmlab"
ORIGINALS = f"{OWN_FOLDER}/originals.zip"
FIRST_VERSION = "earlier/course-0.1.0.zip"
SETTINGS = ("nbgrader_config.py", "nbgrader_config.json")
OUTCOMES = "source/outcomes.json"


def shipped_course() -> Course:
    return Course(bundled_course())


def place(course: Course, file: str) -> Path:
    """Where a file is in this course, which may keep its sources under another name."""
    match file.split("/"):
        case ["source", beside]:
            return course.root / course.directory.source_directory / beside
        case ["source", assignment, *rest]:
            return course.source(assignment).joinpath(*rest)
    return course.root / file


def read(course: Course, files: Iterable[str]) -> Files:
    """Those of the files that are there."""
    paths = {file: place(course, file) for file in sorted(files)}
    return {file: path.read_bytes() for file, path in paths.items() if path.is_file()}


def files_of(course: Course, name: str) -> Files:
    """An assignment's two folders, and the course's modules that they import."""
    cells = [cell for path in course.source_notebooks(name) for cell in essentials(path)[0]]
    code = [text for kind, text, _, _ in cells if kind == "code"]
    code.append(f"import graders.{name}.answers, tests.answers.{name}")
    modules = modules_used(course.root, "\n".join(code))
    folders = {path.parent for path in modules}
    data = [path for folder in folders for path in folder.glob("*") if path.suffix != ".py"]
    found = [*modules, *data, *(course.root / "graders" / name).rglob("*")]
    files = {path.relative_to(course.root) for path in found}
    source = course.source(name)
    files |= {"source" / (name / path.relative_to(source)) for path in source.rglob("*")}
    kept = (f for f in files if not any(p.startswith((".", "__pycache__")) for p in f.parts))
    return read(course, (file.as_posix() for file in kept))


def originals(course: Course) -> Files:
    """The shipped files as this course last received them, before any edit."""
    path = course.root / ORIGINALS
    if not path.exists():
        return _first_originals(course)
    try:
        return _unzipped(path)
    except zipfile.BadZipFile as error:
        raise CourseError(f"{path} is damaged. Restore it from a backup.") from error


def keep_originals(course: Course, files: Files) -> None:
    write_atomically(course.root / ORIGINALS, zipped(files))


def received(course: Course, given: Files) -> list[str]:
    """The course's assignments that came from pgmlab. `given` is its originals."""
    names = {file.split("/")[1] for file in given if file.startswith("source/")}
    return [name for name in course.assignments() if name in names]


def updatable(course: Course) -> list[str]:
    """The assignments that the installed pgmlab has newer files for. It only compares files."""
    given = originals(course)
    if not given:
        return []
    shipped = shipped_course()

    def is_new(file: str, content: bytes) -> bool:
        return given.get(file) != content and read(course, [file]).get(file) != content

    names = (name for name in received(course, given) if shipped.source_notebooks(name))
    return [n for n in names if any(is_new(*item) for item in files_of(shipped, n).items())]


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Without dates, so that the same files give the same bytes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for file in sorted(files):
            archive.writestr(zipfile.ZipInfo(file), files[file], zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _unzipped(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {file: archive.read(file) for file in archive.namelist() if file[-1] != "/"}


def _first_originals(course: Course) -> Files:
    """pgmlab 0.1.0 kept no originals. It gave every course all its graders, as single modules."""
    if not (course.root / "graders" / "ex03_em_step.py").exists():
        return {}

    def is_ours(file: str) -> bool:
        """The instructor may have given a name of ours to an assignment of their own."""
        match file.split("/"):
            case ["source", name, _, *_]:
                link = f"from graders.{name} import".encode()
                return any(link in path.read_bytes() for path in course.source_notebooks(name))
        return True

    files = _unzipped(bundled_course() / FIRST_VERSION)
    return {file: content for file, content in files.items() if is_ours(file)}
