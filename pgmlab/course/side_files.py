"""Which files beside a source notebook students get, and which only hidden tests do."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pgmlab.assignment import Cell, Notebook
from pgmlab.course.folder import Course
from pgmlab.course.imports import COURSE_PACKAGES, modules_used
from pgmlab.course.leaks import PRIVATE, Evidence, Secrets
from pgmlab.mentions import named_by
from pgmlab.notes import NoteKind

CODE_OR_BACKUP = re.compile(r"(?i)\.py[co]?$|\.py\.|\.(bak|orig|old|swp|rej|tmp|save)$|#$")
LISTS_FILES = re.compile(r"glob\(|listdir\(|iterdir\(|scandir\(|walk\(")
COMMENT = re.compile(r"(?m)(^|\s)#.*")


@dataclass
class SideFiles:
    handed_out: dict[str, bytes] = field(default_factory=dict)
    held_back: dict[str, NoteKind] = field(default_factory=dict)  # and why
    for_hidden_tests: dict[str, bytes] = field(default_factory=dict)
    # Notebooks, and files that they cannot run without, which hold a solution: no release.
    leaking: list[str] = field(default_factory=list)


def source_files(course: Course, assignment: str) -> dict[str, bytes]:
    """Every file but the notebooks, dotfiles and what nbgrader is told to ignore."""
    folder = course.source(assignment)
    ignored = [*course.directory.ignore, ".*", "*.ipynb", "*~"]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(fnmatch.filter(path.relative_to(folder).parts, glob) for glob in ignored)
    }


def grader_files(course: Course, assignment: str, cells: list[Cell]) -> Iterator[bytes]:
    """The assignment's grader and audit answers, and the reference modules that they use."""
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    own = (course.root / "graders" / assignment).rglob("*.py")
    for path in {*modules_used(course.root, code), *own}:
        if path.relative_to(course.root).parts[0] in COURSE_PACKAGES:
            yield path.read_bytes()


def sort_files(
    files: dict[str, bytes],
    cells: list[Cell],
    hand_out: Collection[str],
    graders: Iterable[bytes] = (),
) -> SideFiles:
    """`hand_out` holds the patterns of the files that the instructor vouches for."""
    found = SideFiles()
    if not files:
        return found
    code = [COMMENT.sub("", cell.released) for cell in cells if cell.kind == "code"]
    public = [cell.released for cell in cells]
    hidden = [c.source for c in cells if c.role == "test" and not c.link and c.source != c.released]
    needed, named, tested = (named_by(texts, files) for texts in (code, public, hidden))
    vouched = {name for pattern in hand_out for name in fnmatch.filter(files, pattern)}
    answers = [cell.source for cell in cells if cell.is_slot]

    def objection_by_name(name: str) -> NoteKind | None:
        if name in needed or name in vouched:
            return None
        if PRIVATE.search(name):
            return NoteKind.HELD_AS_PRIVATE
        if name in tested and not _is_hinted_at(name, public + answers):
            return NoteKind.HELD_FOR_TESTS
        return (
            NoteKind.HELD_AS_UNUSED if CODE_OR_BACKUP.search(name) and name not in named else None
        )

    by_name = {name: objection_by_name(name) for name in files}
    private = [n for n in files if by_name[n] not in (None, NoteKind.HELD_AS_UNUSED)]
    secrets = Secrets(cells, (files[name] for name in private if name.endswith(".py")), graders)
    for name, content in files.items():
        objection = by_name[name]
        is_module = name.endswith(".py")
        is_settled = name in vouched or (objection and is_module)
        evidence = Evidence.NONE if is_settled else secrets.evidence_in(content)
        if name in needed:
            found.leaking += [name] if evidence is Evidence.A_COPY else []
        elif evidence is Evidence.UNREADABLE:
            objection = objection or NoteKind.HELD_AS_UNREADABLE
        elif evidence:
            objection = NoteKind.HELD_AS_SOLUTION
        if objection is None:
            found.handed_out[name] = content
            continue
        found.held_back[name] = objection
        # A test may find its data by a pattern. Code and solutions are there only if it says so.
        is_data = not is_module and evidence is not Evidence.A_COPY
        if hidden and (is_data or name in tested or _is_hinted_at(name, hidden, by_stem=False)):
            found.for_hidden_tests[name] = content
    return found


def solved_copies(notebooks: list[Notebook], hand_out: Collection[str]) -> list[str]:
    """The notebooks that ask nothing, so that nothing is taken out, and hold another's solution."""
    asking = [nb for nb in notebooks if any(c.is_slot or c.is_scored for c in nb.cells)]
    others = {f"{nb.name}.ipynb": nb for nb in notebooks if nb not in asking}
    if not (asking and others):
        return []
    secrets = Secrets([cell for notebook in asking for cell in notebook.cells], ())
    vouched = {name for pattern in hand_out for name in fnmatch.filter(others, pattern)}
    texts = {name: "\n".join(cell.released for cell in nb.cells) for name, nb in others.items()}
    return [
        name
        for name, text in texts.items()
        if name not in vouched and secrets.evidence_in(text.encode()) is Evidence.A_COPY
    ]


def _is_hinted_at(name: str, texts: list[str], by_stem: bool = True) -> bool:
    """Whether the texts may mean this file without spelling out its name."""
    path, text = PurePosixPath(name), "\n".join(texts)
    if any(re.search(rf"[\"'`/]{re.escape(part)}[\"'`/]", text) for part in path.parts[:-1]):
        return True
    if not by_stem:
        return bool(re.search(rf"\*{re.escape(path.suffix)}[\"']", text))
    is_data = path.suffix != ".py"
    by_pattern = LISTS_FILES.search(text) or re.search(rf"[\"']{re.escape(path.stem)}[\"']", text)
    return path.name in text or (is_data and bool(by_pattern))
