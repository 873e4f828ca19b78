"""The workers outlive whatever a job does to them, and follow changes to the course."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from pgmlab.judge.graders import load_grader
from pgmlab.judge.pool import OverLimit, Pool
from pgmlab.limits import MB, Limits
from tests.notebooks import FULL, WRONG_M_STEP, Draft
from tests.support import wait_for


def test_jobs_from_several_threads_get_their_own_results(judge, ex03):
    drafts = [Draft(ex03), Draft(ex03, m_step=WRONG_M_STEP)] * 2
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(judge, (draft.files for draft in drafts))
    assert [result.automatic_score for result in results] == [FULL, FULL - 2] * 2


def test_a_function_is_held_to_the_limits_on_memory_and_output(pool):
    limits = Limits(memory_mb=600, unzipped_mb=1)
    with pytest.raises(OverLimit, match="600 MB of memory"):
        pool.run(limits, bytearray, 700 * MB)
    with pytest.raises(OverLimit, match="1 MB of output"):
        pool.run(limits, bytes, 2 * MB)
    assert pool.run(limits, bytes, 2) == b"\0\0"


def test_a_call_that_ends_its_worker_fails_alone_and_edits_are_followed(course):
    def divide(number):
        return 6 // number if number else os._exit(1)

    with Pool(course.root, None, workers=1) as pool:
        values = dict(pool.run_all(Limits(), divide, ((n, (n,)) for n in (0, 3))))
        assert isinstance(values[0], OverLimit) and values[3] == 2
        for value in (1, 22):
            (course.root / "graders" / "edited.py").write_text(f"grader = {value}")
            assert pool.call(load_grader, "graders.edited") == value


def test_a_call_that_is_cut_off_by_a_stop_is_not_begun_again(course, tmp_path):
    begun = tmp_path / "begun"

    def linger():
        if begun.exists():
            return "It was begun again."
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # as in a worker that is still starting
        begun.touch()
        return signal.pause()

    with ThreadPoolExecutor(1) as thread:
        with pytest.raises(KeyboardInterrupt), Pool(course.root, None, workers=1) as pool:
            call = thread.submit(pool.run, Limits(), linger)
            wait_for(begun.exists)
            raise KeyboardInterrupt
        assert isinstance(call.exception(), OverLimit)
