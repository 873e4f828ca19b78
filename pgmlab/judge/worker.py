"""What runs in a worker process of the pool."""

import atexit
import gc
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pgmlab.assignment import Assignment
from pgmlab.errors import Unreadable
from pgmlab.intake.files import SubmittedFiles, read_folder
from pgmlab.intake.matching import squeezed
from pgmlab.judge.graders import use_course
from pgmlab.judge.limited import OverLimit, within
from pgmlab.judge.options import Options
from pgmlab.judge.result import Result
from pgmlab.judge.submission import grade_submission
from pgmlab.limits import GC_THRESHOLD, MB, Limits
from pgmlab.sandbox.session import Sandbox
from pgmlab.statements import global_names, parse


@dataclass(frozen=True)
class Job:
    assignment: Assignment
    work: Path | SubmittedFiles  # a submission's folder, or its files
    options: Options = field(default_factory=Options)


class _Worker:
    course: Path
    landlock: int | None
    sandbox: Sandbox
    is_stopping = False


def start_worker(course: Path, landlock: int | None, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    use_course(course)
    _Worker.course, _Worker.landlock, _Worker.sandbox = course, landlock, Sandbox(course, landlock)
    atexit.register(lambda: _Worker.sandbox.close())
    signal.signal(signal.SIGTERM, _stop)


def _stop(*_: object) -> None:
    """End the job in hand, by cutting its sandbox off, and turn down those that are queued."""
    _Worker.is_stopping = True
    _Worker.sandbox.control.close()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def run_job(job: Job) -> Result:
    if _Worker.is_stopping:
        return Result(cause="Grading was stopped.", is_course_fault=True)
    if _Worker.sandbox.control.closed:
        _Worker.sandbox = Sandbox(_Worker.course, _Worker.landlock)
    try:
        work, limits = job.work, job.assignment.limits
        with within(limits):
            submission = work if isinstance(work, SubmittedFiles) else read_folder(work, limits)
        try:
            return grade_submission(job.assignment, submission, _Worker.sandbox, job.options)
        finally:
            if sum(map(len, submission.files.values())) > MB:
                for cache in (parse, global_names, squeezed):  # they would keep its text
                    cache.cache_clear()
    except Unreadable as cause:
        return Result(cause=str(cause))
    except Exception:  # one submission must not stop the class, nor be given a zero for it
        return Result(cause=f"Grading failed:\n{traceback.format_exc(-3)}", is_course_fault=True)


def run_within(limits: Limits, function: Callable[..., Any], arguments: tuple) -> bytes:
    """The function's value, pickled here so that its size is known before the parent holds it."""
    with within(limits):
        value = pickle.dumps(function(*arguments))
    gc.collect(0)  # a template leaves its whole page in a cycle, which GC_THRESHOLD would keep
    if len(value) > limits.unzipped_mb * MB:
        raise OverLimit(f"It makes more than {limits.unzipped_mb:g} MB of output.")
    return value
