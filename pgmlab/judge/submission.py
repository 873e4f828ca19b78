"""One function from a submission to a result."""

import hashlib
from dataclasses import replace
from pathlib import PurePosixPath

from pgmlab.assignment import Assignment
from pgmlab.errors import CourseError, Unreadable
from pgmlab.intake.files import SubmittedFiles
from pgmlab.intake.finding import Candidate, find_notebooks
from pgmlab.intake.modules import stray_modules
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.autograded import autograded_notebook
from pgmlab.judge.notebook import NotebookJudge, Options
from pgmlab.judge.result import Result
from pgmlab.judge.running import Runner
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
        rebuilt_cells, repairs = rebuild(notebook, taken.cells, taken.matches)
        is_blank &= not any(rebuilt.is_students for rebuilt in rebuilt_cells)
        beside = _files_beside(taken.path, submission, assignment, {})
        code = [rebuilt.text for rebuilt in rebuilt_cells if rebuilt.is_students]
        strays, moves = stray_modules(code, assignment.files | beside, submission.files)
        beside = _files_beside(taken.path, submission, assignment, strays) if strays else beside
        result.attached |= beside
        runner = Runner(sandbox, assignment.files | beside, assignment.limits)
        judge = NotebookJudge(notebook.name, rebuilt_cells, runner, options)
        judge.judge()

        where = notebook.name if len(assignment.notebooks) > 1 else ""
        for note in repairs + moves + judge.notes:
            if (placed := replace(note, notebook=where)) not in result.notes:
                result.notes.append(placed)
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
        result.notes.append(Note(NoteKind.NOTEBOOK_BLANK))
    _leave_documents_to_a_person(assignment, submission, result)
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
    result.notes.append(Note(NoteKind.DOCUMENTS, {"documents": list(documents)}))
