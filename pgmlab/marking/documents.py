"""Files handed in beside the notebook, in forms that a browser only displays."""

import base64
import functools
import mimetypes
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.errors import Unreadable, UserError
from pgmlab.intake.files import read_folder
from pgmlab.intake.notebook import PICTURES

PAGES_SHOWN = 200
PAGES_AT_ONCE = 4
PDF_SECONDS = 60
LONGEST_TEXT = 200_000
KINDS = {".pdf": "pdf", ".py": "code", ".md": "markdown", ".tex": "markdown", ".txt": "text"}


@dataclass(frozen=True)
class Document:
    name: str
    content: bytes
    course: Path
    is_named_by_course: bool

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def is_always_named(self) -> bool:
        """A name often says who the student is, but a module's is needed to read the code."""
        return self.is_named_by_course or self.suffix == ".py"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def kind(self) -> str:
        """How it is shown. Empty for a file that can only be downloaded."""
        if mimetypes.types_map.get(self.suffix) in PICTURES:
            return "picture"
        kind = KINDS.get(self.suffix, "")
        return kind if kind == "pdf" or len(self.content) <= LONGEST_TEXT else ""

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")

    @property
    def data_address(self) -> str:
        media_type = mimetypes.types_map[self.suffix]
        return f"data:{media_type};base64,{base64.b64encode(self.content).decode()}"

    @property
    def pages(self) -> int:
        """Of a PDF; 0 if it cannot be drawn."""
        return _draw(self.content, self.course, 0)[0]

    def page(self, number: int) -> bytes:
        """As a JPEG, as a PDF can hold script. The first page is 0."""
        within = number % PAGES_AT_ONCE
        for picture in _draw(self.content, self.course, number - within)[1][within:]:
            return picture
        raise UserError("That page cannot be drawn.")


def documents(course: Course, assignment: Assignment, student: str) -> list[Document]:
    """Every file but the course's own, unchanged. What can be shown comes first."""
    folder = course.submitted(student, assignment.name)
    if not folder.is_dir() or folder.is_symlink():
        return []
    try:
        files = read_folder(folder, assignment.limits).files
    except Unreadable as error:
        raise UserError(str(error)) from error
    found = [
        Document(name, content, course.root, PurePosixPath(name).name in assignment.files)
        for name, content in files.items()
        if content not in assignment.files.values()
    ]
    return sorted(found, key=lambda document: (not document.kind, document.kind == "code"))


@functools.lru_cache(maxsize=16)
def _draw(pdf: bytes, course: Path, first: int) -> tuple[int, list[bytes]]:
    command = [sys.executable, "-P", "-m", "pgmlab.marking.pdf_pages"]
    command += [str(course), str(first), str(PAGES_AT_ONCE)]
    try:
        done = subprocess.run(
            command, input=pdf, capture_output=True, timeout=PDF_SECONDS, env={}, check=True
        )
        count, *pages = done.stdout.split()
        return int(count), [base64.b64decode(page) for page in pages]
    except (subprocess.SubprocessError, ValueError):
        return 0, []
