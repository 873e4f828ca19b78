"""One function from a submission to a result."""

import hashlib
from pathlib import PurePosixPath

from pgmlab.assignment import Assignment
from pgmlab.errors import CourseError, Unreadable
from pgmlab.intake.files import SubmittedFiles
from pgmlab.intake.finding import Candidate, find_notebooks
from pgmlab.intake.modules import stray_modules
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.autograded import autograded_notebook
from pgmlab.judge.notebook import NotebookJudge, Options
from pgmlab.judge.playing import Stage
from pgmlab.judge.result import Result
from pgmlab.notes import Note, NoteKind
from pgmlab.sandbox.session import Sandbox

# A written answer may be in one of these, beside the notebook.
DOCUMENTS = (".pdf", ".png", ".jpg", ".jpeg", ".heic", ".docx", ".odt", ".tex", ".md")


def grade_submission(
    assignment: Assignment, submission: SubmittedFiles, sandbox: Sandbox, options: Options
) -> Result:
    try:
        return _grade(assignment, submission, sandbox, options)
    except Unreadable as cause:
        return Result(cause=str(cause))
    except CourseError as fault:
        return Result(cause=str(fault), is_course_fault=True)


def _grade(
    assignment: Assignment, submission: SubmittedFiles, sandbox: Sandbox, options: Options
) -> Result:
    found, notes = find_notebooks(assignment, submission)
    result = Result(notes=notes)
    is_blank = True
    for notebook in assignment.notebooks:
        taken = found.get(notebook.name) or Candidate("", notebook, [], [])
        pieces, repairs = rebuild(notebook, taken.cells, taken.matches)
        is_blank &= not any(piece.is_students for piece in pieces)
        beside = _files_beside(taken.path, submission, assignment, {})
        code = [piece.text for piece in pieces if piece.is_students]
        strays, moves = stray_modules(code, assignment.files | beside, submission.files)
        beside = _files_beside(taken.path, submission, assignment, strays) if strays else beside
        result.attached |= beside
        stage = Stage(sandbox, assignment.files | beside, assignment.limits)
        judge = NotebookJudge(notebook.name, pieces, stage, options)
        judge.judge()

        prefix = f"{notebook.name}: " if len(assignment.notebooks) > 1 else ""
        result.notes += [prefix + note for note in dict.fromkeys(repairs + moves + judge.notes)]
        result.marks += judge.marks.values()
        result.notebooks[notebook.name] = autograded_notebook(notebook, judge)
        if judge.identifier is not None:
            result.identifier = judge.identifier
        if taken.path:
            result.files[notebook.name] = taken.path
            result.file_digests[notebook.name] = hashlib.sha256(
                submission.files[taken.path]
            ).hexdigest()
    if is_blank or {mark.status for mark in result.marks if mark.points} == {"not_attempted"}:
        result.notes.append("The notebook is blank. Was it saved before it was handed in?")
    _leave_documents_to_a_person(assignment, submission, result)
    result.notes = [Note(NoteKind.QUOTED, {"text": text}) for text in result.notes]
    return result


def _files_beside(
    path: str, submission: SubmittedFiles, assignment: Assignment, strays: dict[str, bytes]
) -> dict[str, bytes]:
    """The student's own modules and data. The instructor's files of the same name win."""
    folder = PurePosixPath(path).parent
    files: dict[str, bytes] = {}
    taken = {PurePosixPath(name) for name in assignment.files.keys() - assignment.editable}
    folders = {parent for name in taken for parent in name.parents}
    moved = {str(folder / name): content for name, content in strays.items()}
    for name, content in (submission.files | moved).items():
        if not PurePosixPath(name).parent.is_relative_to(folder) or ".ipynb" in name.lower():
            continue
        relative = PurePosixPath(name).relative_to(folder)
        # An archive is a file, so what is inside it cannot be laid out under its name.
        if relative not in taken | folders and not taken.intersection(relative.parents):
            files[str(relative)] = content
            taken.add(relative)
            folders.update(relative.parents)
    return files


def _leave_documents_to_a_person(
    assignment: Assignment, submission: SubmittedFiles, result: Result
) -> None:
    documents = {
        name: content
        for name, content in submission.files.items()
        if name.lower().endswith(DOCUMENTS) and content not in assignment.files.values()
    }
    by_a_person = {cell.name for cell in assignment.cells if cell.role in ("manual", "task")}
    marks = [mark for mark in result.marks if mark.name in by_a_person]
    if not documents or not marks:
        return
    digest = hashlib.sha256(b"".join(sorted(documents.values()))).hexdigest()[:16]
    for mark in marks:
        mark.answer_digest += digest
        mark.status, mark.score, mark.message = "manual", None, ""
    result.notes.append(
        f"Also handed in, for the marker to read: {', '.join(list(documents)[:5])}."
    )
