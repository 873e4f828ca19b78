"""`pgmlab return --early`."""

import zipfile

from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.returns import record_return, returned_to
from tests.notebooks import WRONG_M_STEP
from tests.support import EX03, run, scorecard_of, submit


def test_early_feedback_is_packed_with_no_mark_and_no_return(course):
    wrong_numbers = "hand_resp = [0.1, 0.2, 0.3]\nhand_weights = [0.9, 0.1]\nhand_means = [7, 9]"
    submit(course, "ada", m_step=WRONG_M_STEP)
    submit(course, "bob", m_step=WRONG_M_STEP, by_hand=wrong_numbers)
    submit(course, "cy").write_text("{")
    submit(course, "done")
    with open_gradebook(course) as gradebook:
        record_return(gradebook, EX03, ["done"])

    told = run("pgmlab", "return", EX03, "--early", "--zip", "early.zip", cwd=course.root).stdout

    with zipfile.ZipFile(course.root / "early.zip") as archive:
        pages = {name.split("/")[0]: archive.read(name).decode() for name in archive.namelist()}
    assert pages.keys() == {"ada", "bob", "cy"} and "early feedback for 3 students" in told
    assert "divided by the number of points" in pages["ada"] and "cut short" in pages["cy"]
    assert pages["ada"].replace("for ada", "for bob") == pages["bob"]
    assert scorecard_of(course, "ada").score is None and not course.feedback("ada", EX03).exists()
    with open_gradebook(course) as gradebook:
        assert returned_to(gradebook, EX03).keys() == {"done"}
