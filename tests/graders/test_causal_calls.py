"""Lab 11 and project 5 refuse DoubleML, whether or not the notebook has loaded it."""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graders.shared.causal_calls import REFUSAL, unaided


def borrowing():
    from doubleml.data import DoubleMLData as Mine

    return Mine.from_arrays(np.eye(4), np.arange(4.0), np.array([0, 1, 0, 1])).n_obs


def borrowing_in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(borrowing).result()


@pytest.fixture(params=["loaded", "not loaded"])
def library(request, monkeypatch):
    if request.param == "loaded":
        importlib.import_module("doubleml")
    else:
        for name in [name for name in sys.modules if name.partition(".")[0] == "doubleml"]:
            monkeypatch.delitem(sys.modules, name)


@pytest.mark.parametrize("function", [borrowing, borrowing_in_a_thread])
def test_using_it_is_refused_and_nothing_is_left_changed(library, function):
    before = sys.modules.get("doubleml", "absent"), sys.getprofile()

    with pytest.raises(RuntimeError, match=REFUSAL):
        unaided(function)

    assert (sys.modules.get("doubleml", "absent"), sys.getprofile()) == before


def test_other_code_keeps_its_result_and_its_errors(library):
    assert unaided(divmod, 7, 2) == (3, 1)
    with pytest.raises(ModuleNotFoundError, match="no_such_module"):
        unaided(importlib.import_module, "no_such_module")
