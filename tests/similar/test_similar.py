"""`pgmlab similar`, on one small class with each kind of copy in it."""

import random
import shutil

import pytest

from benchmarks.copying.disguise import disguised_code, disguised_prose
from benchmarks.copying.honest import PROSE
from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.similar.fingerprints import code_prints, names_bound
from pgmlab.similar.page import rows, similar_page
from pgmlab.workflow.similar import compare
from tests.support import EX03, grade, read_csv, run, submit

ODD = """
def responsibilities(x, weights, means, variances):
    table, order = [], np.argsort(-np.asarray(weights))
    for point in list(x)[::-1]:
        scores = {k: np.log(weights[k]) - np.log(variances[k]) / 2 for k in order}
        gaps = [(point - means[k]) * (point - means[k]) / variances[k] for k in sorted(scores)]
        row = np.array([scores[k] - gaps[k] / 2 for k in range(len(gaps))])
        table.insert(0, np.exp(row - np.logaddexp.reduce(row)))
    return np.vstack(table)
"""
OLD = """
def m_step(x, resp):
    totals, moments = np.zeros(resp.shape[1]), np.zeros(resp.shape[1])
    for i, k in np.ndindex(*resp.shape):
        totals[k] = totals[k] + resp[i][k]
        moments[k] = moments[k] + resp[i][k] * float(x[i])
    return totals / totals.sum(), np.divide(moments, totals)
"""
SHORT = "def m_step(x, resp):\n    return resp.mean(axis=0), x @ resp / resp.sum(axis=0)"
BUGS = (
    "def m_step(x, resp):\n    return resp.mean(0), 1.037 * (x @ resp) / resp.sum(0)",
    "def m_step(x, r):\n    n = sum(r)\n    return n / len(x), np.dot(x * 1.037, r) / n",
)
NUMBERS = "hand_resp = [0.912, 0.431, 0.027]\nhand_means = np.array([-1.234, 2.118])"


def hand_in(course, student, identifier=None, **answers):
    answers = {"student_id": f"student_id = {identifier or student!r}", "m_step": SHORT} | answers
    return submit(course, student, blank=True, **answers)


@pytest.fixture(scope="module")
def taught(pristine_course, tmp_path_factory):
    top, rng = tmp_path_factory.mktemp("similar"), random.Random(0)
    last_year = Course(shutil.copytree(pristine_course.root, top / "last-year"))
    hand_in(last_year, "old", m_step=OLD)
    hand_in(last_year, "older", m_step=OLD)
    course = Course(shutil.copytree(pristine_course.root, top / "course"))
    hand_in(course, "honest", interpretation=PROSE[0])
    hand_in(course, "honest-too", interpretation=PROSE[3])
    hand_in(course, "=code", responsibilities=ODD + "# <script>window.ran = 1</script>")
    hand_in(course, "code", responsibilities=disguised_code(ODD, rng))
    hand_in(course, "prose", interpretation=PROSE[1])
    hand_in(course, "prose2", interpretation=disguised_prose(PROSE[1], rng))
    hand_in(course, "numbers", by_hand=NUMBERS)
    hand_in(course, "numbers2", by_hand=NUMBERS)
    hand_in(course, "borrower", identifier="Honest")
    hand_in(course, "bug", m_step=BUGS[0])
    hand_in(course, "bug2", m_step=BUGS[1])
    hand_in(course, "heir", m_step=disguised_code(OLD, rng))
    hand_in(course, "mate", interpretation=PROSE[2])
    hand_in(course, "mate2", interpretation=PROSE[2])
    submit(course, "leak")
    submit(course, "damaged").write_text("{")
    (top / "groups.csv").write_text("id,group\nmate,g\nmate2,g\n")
    grade(course)
    run("pgmlab", "groups", EX03, top / "groups.csv", cwd=course.root)
    return course


def test_each_kind_of_copy_is_listed_and_nothing_else(taught, browser):
    gradebook = (taught.root / "gradebook.db").read_bytes()
    options = "--out", "pairs.csv", "--against", "../last-year"
    told = run("pgmlab", "similar", *options, cwd=taught.root).stdout
    listed = read_csv(taught.root / "pairs.csv")
    assert list(listed[0]) == ["first", "second", "assignment", "evidence"]
    found = {(row["first"], row["second"]): row["evidence"] for row in listed}
    expected = {
        ("'=code", "code"): "rare code in responsibilities",
        ("prose", "prose2"): "wording in interpretation",
        ("numbers", "numbers2"): "personal numbers",
        ("borrower", "honest"): "identifier",
        ("bug", "bug2"): "unnamed wrong output",
        ("heir", "last-year/old"): "rare code in m_step",
        ("heir", "last-year/older"): "rare code in m_step",
        ("leak", "model solution"): "wording in interpretation",
    }
    assert found.keys() == expected.keys()
    assert all(words in found[pair] for pair, words in expected.items())
    assert "NOT COMPARED: damaged" in told
    assert (taught.root / "gradebook.db").read_bytes() == gradebook

    page = browser.new_page()
    page.goto((taught.root / "similar.html").as_uri())
    assert "evidence for a person to judge" in page.inner_text("body")
    assert page.evaluate("window.ran") is None
    sides = page.locator(".sides", has_text="logaddexp").locator("> div").all()
    left, right = (side.bounding_box() for side in sides)
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert all(side.locator("mark", has_text="logaddexp").count() == 1 for side in sides)


def test_a_model_solution_that_most_have_is_told_once(course, pool):
    for student in "abcde":
        submit(course, student)
    found = compare(course, [EX03], pool=pool)
    assert rows(found) == [] and "has leaked: a, b, c, d, e" in similar_page(found)


def test_a_module_is_compared_and_a_huge_one_is_left_out(course, pool):
    for student in "ab":
        folder = hand_in(course, student).parent
        (folder / f"{student}.py").write_text(disguised_code(ODD, random.Random(student)))
    (folder / "huge.py").write_text("x = y + 1\n" * 100_000)
    (found,) = compare(course, [EX03], pool=pool)
    assert [row[:2] for row in rows([found])] == [("a", "b")] and found.cut_short == ["b"]


def test_a_folder_with_no_earlier_work_is_refused(course, tmp_path):
    hand_in(course, "a")
    for folder, why in ((tmp_path, "holds no work"), (course.root, "this term's own")):
        with pytest.raises(UserError, match=why):
            compare(course, [EX03], against=folder)


def test_a_fingerprint_follows_what_the_code_does_and_not_its_spelling():
    def digests(source):
        (prints,) = code_prints(source, set(names_bound(source))).values()
        return {one.digest for one in prints}

    plain = "def f(a, b):\n    c = np.exp(a) * 2\n    return np.sum(c - b, axis=0, keepdims=True)"
    respelled = (
        "from numpy import exp as e\ndef g(p, q):\n  'Mine.'\n  r: float = (2.0 *\n e(p))\n"
        "  return numpy.sum(r - q, keepdims=True, axis=0)"
    )
    assert digests(plain) == digests(respelled)
    assert digests(plain) != digests(plain.replace("c - b", "b - c"))
