"""A notebook's practice cases, and the code that runs them, as one module that stands alone."""

import contextlib
import functools
import inspect
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from pgmlab.grading.compare import Close
from pgmlab.grading.functions import SameAsReference
from pgmlab.grading.grader import Grader
from pgmlab.grading.harness import with_tensors
from pgmlab.grading.inside.calls import directly
from pgmlab.grading.inside.forbidden import forbidding
from pgmlab.grading.portable import ReleaseWriter
from pgmlab.grading.practice.checking import Check, plain, run_check
from pgmlab.grading.practice.choosing import Case, Taken, practice_cases
from pgmlab.grading.practice.literals import argument_text, imports_of
from pgmlab.grading.work import Bound

RESULTS_OF_A_MISTAKE = 2  # on so many cases


def practice_module(tests: Mapping[str, tuple[Grader, str]]) -> tuple[list[str], str]:
    """From each test cell's grader and criterion: the cells that have a check, and the module.

    A criterion that cannot stand alone keeps only its written self-check. The audit lists it.
    """
    cases: dict[str, list[Case]] = {}
    code: dict[str, dict[str, Any]] = {}
    for cell, (grader, name) in tests.items():
        criterion = grader.criteria[name]
        if isinstance(criterion, SameAsReference) and criterion.self_check:
            with contextlib.suppress(Exception):
                if found := practice_cases(criterion, _taken(grader, criterion)):
                    code[cell] = _load(_module({cell: found}))
                    cases[cell] = found
    checks = _load(_module(cases))["CHECKS"]
    cases = {
        cell: found
        for cell, found in cases.items()
        if _is_sound(checks[cell], found[0]) and not _holds_an_answer(code[cell], checks.values())
    }
    return list(cases), _module(cases) if cases else ""


def _taken(grader: Grader, criterion: SameAsReference) -> Taken:
    siblings = [
        other
        for other in grader.criteria.values()
        if isinstance(other, SameAsReference) and other.function is criterion.function
    ]
    return Taken(siblings, grader.table if grader.personal else [])


def _load(module: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": __name__}
    exec(module, names)
    return names


def _is_sound(check: Any, case: Case) -> bool:
    """Whether the reference passes the check as it is released."""
    function = case.criterion.function
    if function.forbid:  # which the reference is free to call
        check.helper = check.helper.args[1]
    return not check.report(check.outcomes({function.name: function.reference}))


def _holds_an_answer(code: dict[str, Any], checks: Collection[Check]) -> bool:
    """Whether a function that a helper brings along would pass one of the notebook's checks."""
    brought = [code[name] for name in code.keys() - _tools() if inspect.isfunction(code[name])]
    return any(
        not any(check.outcome(function, *case)[1] for case in check.cases)
        for function in brought
        if function.__globals__ is code
        for check in checks
    )


@functools.cache
def _tools() -> set[str]:
    return set(_load(_module({})))


def _module(cases: dict[str, list[Case]]) -> str:
    criteria = {cell: found[0].criterion for cell, found in cases.items()}
    writer = ReleaseWriter()
    for tool in (Close, Check, run_check):
        writer.define(tool)
    checks = ["CHECKS = {}"]
    for cell, criterion in criteria.items():
        fields = {
            "function": repr(criterion.answer),
            "parameters": repr(criterion.parameters()),
            **dict(_call_and_comparison(criterion, cases[cell][0], writer)),
            "after": repr(list(_explained_by(criterion, criteria))),
            "cases": _lines([f"({c.arguments_text}, {c.right_text})" for c in cases[cell]]),
            "mistakes": _lines(list(_mistakes(criterion, cases[cell]))),
        }
        lines = [f"    {name}={text},\n" for name, text in fields.items() if text != "[]"]
        checks.append(f"CHECKS[{cell!r}] = Check(\n{''.join(lines)})")
        writer.imports |= dict.fromkeys(imports_of(fields["cases"]))
    return "\n\n".join([writer.source(), *checks])


def _call_and_comparison(
    criterion: SameAsReference, case: Case, writer: ReleaseWriter
) -> Iterator[tuple[str, str]]:
    close, function = criterion.close, criterion.function
    canonical = f", {writer.expression(close.canonical)}" if close.canonical else ""
    yield "close", f"Close({float(close.rtol)!r}, {float(close.atol)!r}{canonical})"
    helper = with_tensors(criterion.helper, function.dtype)
    if function.forbid:
        helper = Bound(forbidding, (function.forbid, helper or directly))
    if helper:
        yield "helper", writer.expression(helper)
    if criterion.via:
        yield "via", repr(writer.expression(criterion.via))
    if criterion.part is not None:
        form = {} if isinstance(case.whole, dict) else (None,) * len(case.whole)
        yield "part", argument_text((form, criterion.part))


def _explained_by(criterion: SameAsReference, all_: dict[str, SameAsReference]) -> Iterator[str]:
    """The checks of the answers that it uses and, for an edge case, of ordinary inputs."""
    for cell, other in all_.items():
        is_used = any(other.function is earlier for earlier in criterion.function.uses)
        is_general = other.function is criterion.function and criterion.edge and not other.edge
        if is_used or is_general:
            yield cell


def _mistakes(criterion: SameAsReference, cases: list[Case]) -> Iterator[str]:
    """Each one's first paragraph alone: anyone can read the cell, and a hint gives more away."""
    for mistake in criterion.function.mistakes:
        fails = [at for at, case in enumerate(cases) if mistake in case.failed_by]
        texts = {at: cases[at].mistake_text(mistake) for at in fails}
        telling = [at for at in fails if texts[at] and not _is_yes_or_no(cases[at].right)]
        if kept := sorted(telling, key=lambda at: len(texts[at]))[:RESULTS_OF_A_MISTAKE]:
            results = ", ".join(f"{at}: {texts[at]}" for at in sorted(kept))
            yield f"({mistake.verdict().message!r}, {fails}, {{{results}}})"


def _is_yes_or_no(result: Any) -> bool:
    """A few such answers could be wrong in the same way for many reasons."""
    is_array = not isinstance(result, tuple | dict | set | frozenset)
    return is_array and np.asarray(plain(result)).dtype == bool and np.size(plain(result)) < 20


def _lines(items: list[str]) -> str:
    return "[\n" + "".join(f"        {item},\n" for item in items) + "    ]" if items else "[]"
