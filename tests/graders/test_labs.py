"""Which criteria a wrong answer to a lab loses. The audit asks only that it loses some."""

import importlib

import pytest

from pgmlab.grading.work import LocalWork
from tests.support import REPOSITORY


def lost_by(lab, answer_name):
    (folder,) = (REPOSITORY / "graders").glob(f"{lab}_*")
    grader = importlib.import_module(f"graders.{folder.name}").grader
    known = getattr(importlib.import_module(f"graders.{folder.name}.answers"), answer_name)
    work = LocalWork({known.answer: known.function})
    criteria = [c for c in grader.criteria.values() if c.answer == known.answer]
    return [criterion.name for criterion in criteria if criterion.mark(work).status != "passed"]


@pytest.mark.parametrize(
    ("lab", "answer", "general"),
    [
        ("lab01", "city_block_labels", "lloyd_steps"),
        ("lab02", "likelihood_of_the_best_component", "posterior_and_likelihood"),
        ("lab05", "pointers_one_step_late", "most_probable_path"),
        ("lab07", "penalty_of_a_directed_graph", "penalised_fit"),
        ("lab07", "only_the_precision_damped", "new_site"),
    ],
)
def test_a_general_slip_keeps_the_edge_cases_that_it_handles(lab, answer, general):
    assert lost_by(lab, answer) == [general]


@pytest.mark.parametrize(
    ("lab", "answer", "edge"),
    [
        ("lab01", "mean_of_nothing", "empty_cluster"),
        ("lab02", "shifted_by_the_mean", "extreme_densities"),
        ("lab05", "zeros_floored_at_a_thousandth", "ties_and_zeros"),
        ("lab07", "clipped_coarsely", "extreme_blocks"),
    ],
)
def test_a_fault_on_an_edge_case_loses_only_that(lab, answer, edge):
    assert lost_by(lab, answer) == [edge]


def test_a_general_slip_does_not_excuse_a_fault_on_the_edge():
    assert lost_by("lab01", "city_block_labels_and_idle_centres_zeroed") == [
        "lloyd_steps",
        "empty_cluster",
    ]
    assert lost_by("lab05", "pointers_late_without_logarithms") == [
        "most_probable_path",
        "long_sequence",
    ]
