"""The audit's findings, in words."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pgmlab.audit.running import OTHER_SEEDS, Audit
from pgmlab.audit.self_checks import SelfCheckAudit
from pgmlab.audit.survivors import Survival
from pgmlab.text import counted, table

COLUMNS = "assignment|model|blank|right pass|mistakes named|wrong fail|mutants killed|equivalent"
CAUSES = {
    Survival.UNTESTED: "no criterion with points judges the function. Add one.",
    Survival.SAME_RESULTS: "the results are unchanged on every input. Add an input that tells "
    "them apart, unless there is none.",
    Survival.WITHIN_TOLERANCE: "the results change by less than the tolerance. Tighten it, or add "
    "an input on which the change is large.",
    Survival.PASSES_CHECKS: "no check notices the change. Check one more property, or draw more.",
    Survival.UNLUCKY_INPUTS: "the marking inputs miss it by luck, as other seeds catch it. Add "
    "inputs of the kind that it fails on.",
}


def audit_text(audits: Sequence[Audit]) -> str:
    header = [*COLUMNS.split("|"), "worst right", "nearest mistake"]
    overview = table(header, map(_row, audits))
    parts = [f"{overview}\nThe last two columns are errors of functions, in tolerances."]
    parts += [part for found in audits for part in _remarks(found)]
    parts += [part for found in audits for part in _faults(found)]
    if any(found.survivors for found in audits):
        parts.append(
            "If a mutant of the model is right too, list it with the reason in "
            "EQUIVALENT_MUTANTS, in the grader's answers.py."
        )
    faults = sum(found.fault_count for found in audits)
    return "\n\n".join([*parts, f"Faults: {faults}." if faults else "The audit is clean."])


def _row(found: Audit) -> list[object]:
    kinds = ("alternative", "mistake", "wrong", "mutant")
    return [
        found.assignment,
        f"{found.model:g}/{found.points:g}",
        f"{found.blank:g}",
        *(f"{found.as_expected[kind]}/{found.tried[kind]}" for kind in kinds),
        len(found.equivalent),
        *(f"{float(f'{error:.2g}'):g}" for error in (found.worst_right, found.nearest_mistake)),
    ]


def _remarks(found: Audit) -> Iterator[str]:
    for reason, labels in _grouped(found.equivalent.items()).items():
        yield _block(f"{found.assignment}: these mutants are right too. {reason}", labels)
    yield from _on_self_checks(found.assignment, found.self_checks)
    if tried := found.tried["right_mutant"]:
        yield (
            f"{found.assignment}: of {counted(tried, 'mutant')} of the other right answers, "
            f"{len(found.to_read)} pass under {1 + len(OTHER_SEEDS)} seeds. "
            "Many such mutants are right too, so they are not faults until you find one wrong."
        )
    for cause, labels in _grouped(found.to_read.items()).items():
        yield _block(f"{found.assignment}: to read, as {CAUSES[cause]}", labels)


def _on_self_checks(name: str, found: SelfCheckAudit) -> Iterator[str]:
    if found.without_practice:
        title = f"{name}: these criteria get no practice cases. docs/self-checks.md says why."
        yield _block(title, found.without_practice)
    kinds = {"mistake": "named mistakes", "wrong": "other wrong answers", "mutant": "mutants"}
    shares = [f"{found.noticed[k]}/{found.tried[k]} {kinds[k]}" for k in kinds if found.tried[k]]
    if shares:
        missed = (f"Missed: {label}" for label in sorted(found.missed))
        yield _block(f"{name}: the self-checks notice {', '.join(shares)}.", missed)


def _faults(found: Audit) -> Iterator[str]:
    for fault in found.faults:
        yield f"FAULT in {found.assignment}: {textwrap.indent(fault, '    ').lstrip()}"
    for cause, labels in _grouped(found.survivors.items()).items():
        title = f"FAULT in {found.assignment}: {counted(len(labels), 'mutant')} survived, as"
        yield _block(f"{title} {CAUSES[cause]}", (f"Survivor: {label}" for label in labels))


def _grouped(pairs: Iterable[tuple[str, object]]) -> dict:
    groups = defaultdict(list)
    for label, cause in sorted(pairs, key=lambda pair: pair[0]):
        groups[cause].append(label)
    return groups


def _block(title: str, lines: Iterable[str]) -> str:
    return "\n    ".join([title, *lines])
