"""A cell of every released notebook, from its title on. It may use nothing of pgmlab."""

# mypy: ignore-errors
# @title Self-check tools: run this cell. There is nothing to change in it.
import contextlib
import traceback
import warnings

import numpy as np

SELF_CHECKS = {}


@contextlib.contextmanager
def self_check(label):
    """Run a check and say how it went, instead of stopping the notebook."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
        SELF_CHECKS[label] = "looks fine"
    except NotImplementedError:
        SELF_CHECKS[label] = "not attempted"
    except AssertionError as error:
        SELF_CHECKS[label] = f"not right yet: {error}"
    except Exception as error:
        line = traceback.extract_tb(error.__traceback__)[-1].line
        SELF_CHECKS[label] = f"{type(error).__name__}: {error}\n    at: {line}"
    print(f"{label}: {SELF_CHECKS[label]}")


@contextlib.contextmanager
def once_answered():
    """Run an experiment, if the answers that it uses are there."""
    try:
        yield
    except NotImplementedError:
        print("not attempted: this cell needs the answers above")


def filled_in(value, shape=None):
    """The answer, once it is there. With a shape, as an array of that shape."""
    if value is Ellipsis:
        raise NotImplementedError
    if shape is None:
        return value
    assert value is not None, "got None; is a `return` missing?"
    value = value.detach().numpy() if hasattr(value, "detach") else value
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    assert array.dtype.kind not in "US", "expected numbers, without quotes"
    axes = iter(array.shape)  # spare axes of length 1 do no harm
    fits = array.size == np.prod(shape) and (array.size == 1 or all(n in axes for n in shape))
    assert fits, f"expected the shape {shape}, got {array.shape}"
    return array.astype(float).reshape(shape)


def expect_close(got, expected, rtol=1e-3, atol=1e-6):
    got = filled_in(got, np.shape(expected))
    assert np.allclose(got, expected, rtol=rtol, atol=atol), f"expected {expected}, got\n{got}"


def expect_letters(answer, letters):
    picked = [c for c in "".join(filled_in(answer)).upper() if c.isalnum()]
    assert picked and set(picked) <= set(letters), f"use only the letters {', '.join(letters)}"


def _unwritten_answers(labels):
    """The written answers that are blank in the saved notebook. None if it cannot be found."""
    import json
    import os
    import pathlib

    session = pathlib.Path(os.environ.get("JPY_SESSION_NAME", "")).name
    saved = []
    for path in pathlib.Path().glob("*.ipynb"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            cells = json.loads(path.read_bytes())["cells"]
            texts = ["".join(cell["source"]) for cell in cells]
            if any("what_is_open(" in t and all(label in t for label in labels) for t in texts):
                saved.append(((path.name == session, path.stat().st_mtime), cells))
    if not saved:
        return None
    blank, heading = [], ""
    for cell in max(saved, key=lambda found: found[0])[1]:
        text, about = "".join(cell["source"]), cell.get("metadata", {}).get("nbgrader", {})
        if cell["cell_type"] == "markdown" and not about.get("solution"):
            for line in text.splitlines():
                heading = line.lstrip("# ") if line.startswith("#") else heading
        elif cell["cell_type"] == "markdown" and text.strip() in ("", "YOUR ANSWER HERE"):
            blank.append(f'{about.get("grade_id")}, the written answer in "{heading}"')
    return blank


def what_is_open(labels):
    """List what is left to do. Under nbgrader's Validate, anything on the list is a failure."""
    import os

    states = {label: SELF_CHECKS.get(label, "its self-check has not been run") for label in labels}
    states = {
        label: state.split("\n  A practice")[0] for label, state in (states | SELF_CHECKS).items()
    }
    still_open = [f"- {label}: {state}" for label, state in states.items() if state != "looks fine"]
    if globals().get("PROBLEM_KEY") == "":
        still_open.insert(0, "- student_id: type your identifier, then run the cell under it again")
    unwritten = _unwritten_answers(labels)
    still_open += [f"- {answer}: blank when you last saved" for answer in unwritten or []]
    report = "Every self-check passes. The hidden tests go further, as each question says."
    if still_open:
        report = "\n".join(["Still open:", *still_open])
    if still_open and "NBGRADER_EXECUTION" in os.environ:
        failure = AssertionError(report)
        failure._render_traceback_ = report.splitlines  # IPython shows this, and no traceback
        raise failure
    print(report)
    if unwritten is None:
        print("Check your written answers too.")
    print("SAVE the notebook before you hand it in.")
