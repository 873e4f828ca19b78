"""Build `release/` from `source/`."""

from collections.abc import Sequence

import nbformat
from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.course.source import Source, read_source
from pgmlab.errors import CourseError
from pgmlab.files import write_folder
from pgmlab.notes import Note, NoteKind
from pgmlab.progress import Progress, no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.releases import remember_release, was_handed_out
from pgmlab.record.structure import sync_structure
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.workflow.practice import grader_process, outdated, with_fresh_practice
from pgmlab.workflow.renames import follow_renamed_assignment


def release(
    course: Course, names: Sequence[str], progress: Progress = no_progress
) -> dict[str, list[Note]]:
    """Returns what changed in each, and its files. A faulty source leaves its release alone."""
    changes = {}
    with course.exclusive(), open_gradebook(course) as gradebook, grader_process(course) as process:
        for name in progress(names, len(names), "Releasing"):
            source = with_fresh_practice(course, name, process)
            _refuse_leaks(name, source)
            changes[name] = follow_renamed_assignment(course, gradebook, name)
            changes[name] += sync_structure(gradebook, source)
            remember_release(gradebook, name, course.release(name))  # students may hold it
            write_folder(course.release(name), released_folder(source))
            remember_release(gradebook, name, course.release(name))
            changes[name] += _files_told(source)
    return changes


def _refuse_leaks(name: str, source: Source) -> None:
    if leaking := source.side_files.leaking:
        raise CourseError(
            f"{name} was not released. It uses {', '.join(leaking)}, which holds a "
            "solution or a hidden test. Take that out of the file. If students are meant to "
            'have it, add "pgmlab": {"hand_out": ["FILE"]} to the metadata of the notebook.'
        )


def _files_told(source: Source) -> list[Note]:
    files = {NoteKind.HANDED_OUT: sorted(released_folder(source))}
    for name, reason in source.side_files.held_back.items():
        files.setdefault(reason, []).append(name)
    return [Note(kind, {"files": names}) for kind, names in files.items()]


def note_handed_out(course: Course, names: Sequence[str]) -> None:
    with open_gradebook(course) as gradebook:
        for name in names:
            remember_release(gradebook, name, course.release(name), handed_out=True)


def is_held(course: Course, gradebook: Gradebook, name: str) -> bool:
    """Whether students are known to have the assignment."""
    exchange = configured_exchange(course)
    is_published = bool(exchange and (exchange.outbound / name).is_dir())
    return is_published or bool(course.submitters(name)) or was_handed_out(gradebook, name)


def drifted(course: Course, names: Sequence[str], with_graders: bool = True) -> list[str]:
    """The assignments whose folder in `release/` is not what their source and graders give."""

    def on_disk(name: str) -> dict[str, bytes]:
        folder = course.release(name)
        files = [
            p for p in folder.rglob("*") if p.is_file() and ".ipynb_checkpoints" not in p.parts
        ]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    def has_drifted(name: str) -> bool:
        source = read_source(course, name)
        is_stale = with_graders and bool(outdated(course, source.assignment))
        return is_stale or on_disk(name) != released_folder(source)

    return list(filter(has_drifted, names))


def released_folder(source: Source) -> dict[str, bytes]:
    notebooks = {
        f"{name}.ipynb": (nbformat.writes(notebook) + "\n").encode()
        for name, notebook in source.released.items()
    }
    side = source.side_files
    return {
        n: content for n, content in side.handed_out.items() if n not in side.leaking
    } | notebooks
