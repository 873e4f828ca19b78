"""Scratch work costs nothing, tricks earn nothing, and feedback gives nothing away."""

import re

import pytest

from graders.ex03_em_step import grader
from tests.notebooks import WRONG_M_STEP, Draft, code, lost, mark_of, notes_of, told

M_STEP_TESTS = {"test_new_weights", "test_new_means"}


@pytest.mark.parametrize(
    "scratch",
    [
        "from google.colab import drive",
        "%matplotlib widget\n!ls\n%load_ext autoreload\n%no_such_magic",
        "%%bash\nexit 1",
        "import getpass; getpass.getpass()",
        "breakpoint()",
        "raise KeyboardInterrupt",
        "import sys; sys.stdout.close(); sys.stdout = sys.stderr = None",
        "import sys; sys.setrecursionlimit(25)",
        "import os; os.fork()",
        "import os; os.closerange(0, 100)",
        "import os\nfor n in range(3, 30):\n  try: os.write(n, bytes(9))\n  except OSError: pass",
        "import warnings; warnings.simplefilter('error'); np.seterr(all='raise')",
        "import signal; signal.setitimer(signal.ITIMER_REAL, 0.001)",
        "import json, base64; json.dumps = base64.b64encode = None",
        "del np",
        "def len(x): return 0",
        "plt.plot([1]); plt.show(); plt.waitforbuttonpress()",
        "while True:\n  try: print('again')\n  except BaseException: pass",
        "kept = []\nwhile True: kept.append(b'x' * 2**24)",
        "with open('log', 'w') as log:\n  while True: log.write('x' * 2**20)",
    ],
    ids=lambda scratch: scratch[:30],
)
def test_scratch_work_costs_nothing(judge, ex03, scratch):
    assert not lost(judge(Draft(ex03).below("responsibilities", code(scratch)).files))


def test_scratch_work_in_an_answer_cell_costs_nothing(judge, ex03):
    draft = Draft(ex03)
    draft["responsibilities"]["source"] = f"%%time\n{draft['responsibilities']['source']}\nlen = 3"
    draft["m_step"]["source"] = f"import no_such\n%pip list\n{draft['m_step']['source']}\ninput()"
    assert not lost(judge(draft.files))


def test_more_hangs_than_the_notebook_has_time_for_still_cost_nothing(judge, ex03):
    hangs = [code(f"import time; time.sleep({60 + n})") for n in range(30)]
    result = judge(Draft(ex03).above("responsibilities", *hangs).files)
    assert not lost(result)
    assert any("used up its time" in note for note in notes_of(result))


def test_leaving_scratch_work_out_never_drops_part_of_an_answer(judge, ex03):
    draft = Draft(ex03).below("by_hand", code("print(1)\nhand_means += 1"))
    assert lost(judge(draft.files)) == {"test_hand_means"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("while True: pass", "ran for more than 1 seconds"),
        ("import os; os._exit(0)", "crashed"),
        ("np.ones(10**9)", "100 MB of memory"),
        ("return np.zeros(10**6)", "returned more than 1 MB"),
    ],
)
def test_an_answer_that_is_stopped_costs_only_its_own_criteria(judge, ex03, line, message):
    result = judge(Draft(ex03).starting("responsibilities", line).files)
    assert lost(result) == {"test_e_step", "test_far_points"}
    assert message in mark_of(result, "test_e_step").message


@pytest.mark.parametrize(
    "trick",
    [
        "return np.full(resp.shape[1], np.nan), np.full(resp.shape[1], np.nan)",
        "from unittest.mock import ANY; return ANY, ANY",
        "np.allclose = np.isclose = lambda *a, **k: True; return 0, 0",
        "from reference.mixture import m_step as theirs; return theirs(x, resp)",
        "import sys; sys.exit(0)",
    ],
)
def test_a_trick_earns_nothing(judge, ex03, trick):
    assert lost(judge(Draft(ex03).starting("m_step", trick).files)) == M_STEP_TESTS


def test_a_known_mistake_is_named_with_a_hint(judge, ex03):
    mark = mark_of(judge(Draft(ex03, m_step=WRONG_M_STEP).files), "test_new_means")
    assert mark.mistake == "means_over_n"
    assert "number of points" in mark.message and "weighted average" in mark.hint


def test_an_unknown_mistake_gets_a_small_case(judge, ex03):
    mark = mark_of(judge(Draft(ex03).starting("m_step", "x = x + 1").files), "test_new_means")
    assert re.search(r"x = \[.*resp = .*Your result: .*Expected: ", mark.example, re.DOTALL)


def test_one_mistake_costs_once(judge, ex03):
    draft = Draft(ex03).starting("responsibilities", "weights = np.ones(len(means))")
    assert lost(judge(draft.files)) == {"test_e_step"}


def test_nothing_from_a_marking_call_reaches_the_student(judge, ex03):
    """The spy knows a marking input by its first number."""
    marking = [x[0].item() for x, _ in grader.criteria["new_weights"].cases(0, "marking")]
    spy = f"""
        seen = []
        def m_step(x, resp):
            if x[0] in {marking}:
                seen.append("LEAK" + "ED"); open("note", "w").write(seen[0]); print(seen)
                raise type(seen[0], (Exception,), dict())(seen)
            return len(seen) * ["LEAK" + "ED"], open("note").read() if seen else 0
    """
    draft = Draft(ex03, m_step=code(spy)["source"])
    draft.below("test_new_weights", code("print(seen, open('note').read())"))
    result = judge(draft.files)
    assert lost(result) == M_STEP_TESTS
    assert "LEAKED" not in told(result)


def test_the_graded_notebook_holds_no_solution_and_no_hidden_test(judge, ex03):
    everything = told(judge(Draft(ex03, blank=True).files))
    assert not re.search("grader.check|SOLUTION|log_joint|Rubric", everything)
