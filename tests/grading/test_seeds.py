import itertools
import pickle

import numpy as np

from pgmlab.grading import Grader, corners
from pgmlab.grading.work import LocalWork

SECRET = 0x1234_5678_9ABC_DEF0_1234_5678_9ABC_DEF0


def grader_in(course, seed=None):
    if seed:
        (course / "course.toml").write_text(f"[grading]\nseed = {seed}\n")
    grader = Grader(str(course / "graders" / "task.py"))
    f = grader.function("f", lambda given: 0)

    @f.cases()
    def value(rng):
        """A value."""
        yield (rng.random(),)

    @f.check
    def law(answer, rng):
        """A law."""
        answer(rng)

    return grader


def seen_by(criterion, **options):
    seen = []
    criterion.mark(LocalWork({"f": lambda given: seen.append(given) or 0}), **options)
    return seen[0]


def test_a_secret_seed_changes_what_carries_marks_and_nothing_else(tmp_path):
    shared, own, again = grader_in(tmp_path), grader_in(tmp_path, SECRET), grader_in(tmp_path)
    values = [seen_by(grader.criteria["value"]) for grader in (shared, own, again)]
    assert values[0] != values[1] == values[2]
    tables = [grader.problem_rng().random() for grader in (shared, own, again)]
    assert np.random.default_rng(0).random() == tables[0] != tables[1] == tables[2]
    assert len({str(g.criteria["value"].cases(0, "practice")) for g in (shared, own)}) == 1


def test_a_generator_that_is_passed_in_does_not_hold_the_secret(tmp_path):
    generator = seen_by(grader_in(tmp_path, SECRET).criteria["law"])
    assert str(SECRET) not in repr(generator.bit_generator.seed_seq)
    assert SECRET.to_bytes(16, "little") not in pickle.dumps(generator)


def test_practice_changes_the_draws_of_random_criteria_only(tmp_path):
    for seed in (None, SECRET):
        value, law = grader_in(tmp_path, seed).criteria.values()
        assert seen_by(value, practice=True) == seen_by(value)
        assert seen_by(law, practice=True).random() != seen_by(law).random()


def test_every_two_corners_meet_in_a_few_rows():
    choices = [3, 1, 40], [2, 1, 5], "ab", [False, True]
    rows = list(corners(*choices))
    assert rows[0] == (3, 2, "a", False) and len(rows) <= 11
    for i, j in itertools.combinations(range(4), 2):
        assert {(row[i], row[j]) for row in rows} == set(itertools.product(choices[i], choices[j]))
    assert list(corners([1, 4], [1, 3], where=lambda n, k: k <= n)) == [(1, 1), (4, 3), (4, 1)]
    assert list(corners([1, 2])) == [(1,), (2,)]
