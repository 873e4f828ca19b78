"""One function from a submission to a result."""

import hashlib
from dataclasses import replace
from pathlib import PurePosixPath

from pgmlab.assignment import Assignment, Cell
from pgmlab.errors import CourseError, Unreadable
from pgmlab.intake.files import SubmittedFiles
from pgmlab.intake.finding import Candidate, find_notebooks
from pgmlab.intake.modules import stray_modules
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.autograded import autograded_notebook
from pgmlab.judge.grader_errors import as_course_faults
from pgmlab.judge.limited import within
from pgmlab.judge.notebook import NotebookJudge
from pgmlab.judge.options import Options
from pgmlab.judge.received import Received
from pgmlab.judge.result import CellResult, Result
from pgmlab.judge.running import Runner
from pgmlab.judge.scoring import Scorer, unmarked
from pgmlab.notes import Note, NoteKind
from pgmlab.sandbox.session import Sandbox
from pgmlab.text import printable

# A written answer may be in one of these, beside the notebook.
DOCUMENTS = (".pdf", ".png", ".jpg", ".jpeg", ".heic", ".docx", ".odt", ".tex", ".md")
LONGEST_IDENTIFIER = 100


def grade_submission(
    assignment: Assignment, submission: SubmittedFiles, sandbox: Sandbox, options: Options
) -> Result:
    try:
        return _grade(assignment, submission, sandbox, options)
    except Unreadable as cause:
        return Result(cause=str(cause))
    except CourseError as fault:
        return Result(cause=str(fault), is_course_fault=True)


@as_course_faults()
def _grade(
    assignment: Assignment, submission: SubmittedFiles, sandbox: Sandbox, options: Options
) -> Result:
    with within(assignment.limits):
        found, notes = find_notebooks(assignment, submission)
    result = Result(notes=notes, is_practice=options.practice)
    is_blank = True
    for notebook in assignment.notebooks:
        taken = found.get(notebook.name) or Candidate("", notebook, [], [])
        received = Received(assignment, taken)
        with within(assignment.limits):
            cells, repairs = rebuild(notebook, received.cells, taken.matches, received.newer_cells)
            cells = list(map(received.with_their_table, cells))
            beside = _files_beside(taken.path, submission, assignment, {})
            code = [cell.text for cell in cells if cell.is_students]
            strays, moves = stray_modules(code, assignment.files | beside, submission.files)
            beside = _files_beside(taken.path, submission, assignment, strays) if strays else beside
        is_blank &= not any(cell.is_students for cell in cells)
        result.attached |= beside
        runner = Runner(sandbox, assignment.files | beside, assignment.limits)
        scorer = Scorer(notebook, options, assignment.withheld, received.problems)
        judge = NotebookJudge(notebook, cells, runner, scorer)
        judge.judge()
        judge.notes += [Note(NoteKind.EARLIER_TABLE)] if received.table else []
        judge.notes += _leave_changed_questions_to_a_person(received, judge.marks)

        where = notebook.name if len(assignment.notebooks) > 1 else ""
        for note in repairs + moves + judge.notes:
            if (placed := replace(note, notebook=where)) not in result.notes:
                result.notes.append(placed)
        result.marks += judge.marks.values()
        result.notebooks[notebook.name] = autograded_notebook(notebook, judge)
        if scorer.identifier is not None:
            result.identifier = printable(scorer.identifier[:LONGEST_IDENTIFIER])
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


def _leave_changed_questions_to_a_person(
    received: Received, marks: dict[Cell, CellResult]
) -> list[Note]:
    lost = [cell for cell, mark in marks.items() if mark.is_test and mark.status != "passed"]
    changed = list(filter(received.has_changed, lost))
    for cell in changed:
        # What grading said of it is about a question that the student may never have seen.
        old, message = marks[cell], "This question has changed since your copy was handed out."
        blank = unmarked(received.notebook, cell)
        marks[cell] = replace(
            blank, status="manual", score=None, message=message, answer_digest=old.answer_digest
        )
    names = [cell.name for cell in changed]
    return [Note(NoteKind.QUESTION_CHANGED, {"cells": names})] if changed else []


def _leave_documents_to_a_person(
    assignment: Assignment, submission: SubmittedFiles, result: Result
) -> None:
    documents = {
        name: content
        for name, content in submission.files.items()
        if name.lower().endswith(DOCUMENTS) and content not in assignment.files.values()
    }
    marks = [mark for mark in result.marks if not mark.is_test]
    if not documents or not marks:
        return
    digest = hashlib.sha256(b"".join(sorted(documents.values()))).hexdigest()[:16]
    for mark in marks:
        mark.answer_digest += digest
        mark.status, mark.score, mark.message = "manual", None, ""
    result.notes.append(Note(NoteKind.DOCUMENTS, {"documents": list(documents)}))
