"""Which file of a submission is each of the assignment's notebooks."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from pgmlab.assignment import Assignment, Notebook
from pgmlab.errors import Unreadable
from pgmlab.intake.files import ARCHIVES, SubmittedFiles
from pgmlab.intake.matching import Matches, is_work, match
from pgmlab.intake.notebook import StudentCell, read_notebook
from pgmlab.intake.walking import Obstacle
from pgmlab.notes import Note, NoteKind
from pgmlab.statements import parse

FAMILIAR_SHARE = 0.4  # of the instructor's cells; assignments share a few of theirs
MOST_FILES_TOLD = 10


@dataclass(frozen=True)
class Candidate:
    """One of the student's files, read as one of the assignment's notebooks."""

    path: str
    notebook: Notebook
    cells: list[StudentCell]
    matches: Matches

    @property
    def has_the_name(self) -> bool:
        return PurePosixPath(self.path).name.casefold() == f"{self.notebook.name}.ipynb".casefold()

    @property
    def answers(self) -> int:
        pairs = zip(self.cells, self.matches, strict=True)
        return len({slot for cell, slot in pairs if is_work(cell, slot)})

    @property
    def share(self) -> float:
        return len(set(self.matches) - {None}) / max(1, len(self.notebook.cells))

    @property
    def belongs(self) -> bool:
        """False for next week's notebook, or a page of notes."""
        known = {cell.name for cell in self.notebook.cells}
        labelled = [cell.grade_id in known for cell in self.cells if cell.grade_id]
        defines_a_function = any(
            statement.is_definition and statement.binds & slot.asks_for
            for cell, slot in zip(self.cells, self.matches, strict=True)
            if slot and slot.asks_for
            for statement in parse(cell.text).statements
        )
        if sum(labelled) < len(labelled) / 2 and self.share < FAMILIAR_SHARE:
            return False
        return self.has_the_name or self.share >= FAMILIAR_SHARE or defines_a_function


def find_notebooks(
    assignment: Assignment, submission: SubmittedFiles
) -> tuple[dict[str, Candidate], list[Note]]:
    """The file taken for each notebook that was found, and what to tell about the choice."""
    candidates: list[Candidate] = []
    damaged: list[str] = []
    foreign: list[str] = []
    for path, content in submission.files.items():
        is_named = ".ipynb" in PurePosixPath(path).name.lower() and not content.startswith(b"PK")
        if not is_named and b'"cell_type"' not in content.replace(b"\0", b""):
            continue
        try:
            cells = read_notebook(path, content, assignment.limits)
        except Unreadable as damage:
            if is_named or content.lstrip().startswith(b"{"):
                damaged.append(str(damage))
            continue
        readings = [Candidate(path, nb, cells, match(nb, cells)) for nb in assignment.notebooks]
        if readings := [reading for reading in readings if reading.belongs]:
            candidates.append(max(readings, key=lambda c: (c.share, c.has_the_name)))
        else:
            foreign.append(f"'{path}' is not a notebook of {assignment.name}.")

    left_out = {
        path: f"'{path}' {why.value.format(file_mb=assignment.limits.file_mb)}, so it was not read."
        for path, why in submission.left_out.items()
    }
    # What could not be read may be the real work, and must not be scored as blank.
    lost = damaged + [
        left_out[path] for path, why in submission.left_out.items() if _may_hold_work(path, why)
    ]
    taken, notes = {}, []
    for notebook in assignment.notebooks:
        rivals = [candidate for candidate in candidates if candidate.notebook is notebook]
        rivals.sort(key=lambda c: (-c.answers, not c.has_the_name, c.path.count("/"), c.path))
        if lost and not (rivals and rivals[0].answers):
            raise Unreadable(" ".join(lost[:MOST_FILES_TOLD]))
        if rivals:
            taken[notebook.name] = rivals[0]
            notes += _explain_choice(rivals)
        else:
            notes.append(Note(NoteKind.NOTEBOOK_MISSING, {"expected": f"{notebook.name}.ipynb"}))
    if not taken:
        causes = [*foreign, *left_out.values()][:MOST_FILES_TOLD]
        raise Unreadable(" ".join([*causes, _nothing_found(assignment, submission)]))
    unread = [*damaged, *left_out.values()][:MOST_FILES_TOLD]
    return taken, notes + [Note(NoteKind.FILE_UNREAD, {"cause": cause}) for cause in unread]


def _may_hold_work(path: str, why: Obstacle) -> bool:
    name = path.lower()
    return why is Obstacle.DAMAGED_ARCHIVE or ".ipynb" in name or name.endswith(ARCHIVES)


def _explain_choice(rivals: list[Candidate]) -> list[Note]:
    best, *others = rivals
    others = [other for other in others if other.cells != best.cells]
    if not others:
        expected = f"{best.notebook.name}.ipynb"
        renamed = Note(NoteKind.FILE_RENAMED, {"path": best.path, "expected": expected})
        return [] if best.path == expected else [renamed]
    if best.answers > others[0].answers:
        kind = NoteKind.CHOSEN_AS_FULLER
    elif best.has_the_name and not others[0].has_the_name:
        kind = NoteKind.CHOSEN_BY_NAME
    else:
        kind = NoteKind.CHOSEN_AS_FIRST
    return [Note(kind, {"path": best.path, "paths": [other.path for other in others]})]


def _nothing_found(assignment: Assignment, submission: SubmittedFiles) -> str:
    wanted = " and ".join(f"{notebook.name}.ipynb" for notebook in assignment.notebooks)
    found = f"only {_listed(list(submission.files))}" if submission.files else "no file"
    return f"The submission holds {found}. Hand in the notebook {wanted} itself."


def _listed(paths: list[str]) -> str:
    return ", ".join(f"'{path}'" for path in paths[:5]) + (" and more" if len(paths) > 5 else "")
