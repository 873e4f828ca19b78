"""Rewrite the tables of assignments in these docs.

python docs/generate.py                          # course.md, from the notebooks
pgmlab audit | python docs/generate.py --audit   # audit.md, for the assignments audited
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source

DOCS = Path(__file__).resolve().parent
COURSE = Course(DOCS.parent)
KINDS = ("ex", "lab", "quiz", "project", "exam")  # in the order of the course


def course_page(assignments: Iterable[Assignment]) -> str:
    rows = []
    served: dict[str, list[str]] = {}
    for assignment in sorted(assignments, key=lambda found: _place(found.name)):
        name, about = assignment.name, assignment.notebooks[0].metadata["pgmlab"]
        outcomes = [str(outcome) for outcome in about["outcomes"]]
        described = [about["topic"], about["level"], about["minutes"]]
        points = [f"{assignment.max_score:g}", f"{assignment.automatic_points:g}"]
        rows.append([f"`{name}`", *described, *points, about["chapter"], ", ".join(outcomes)])
        for outcome in outcomes:
            served.setdefault(outcome, []).append(name.partition("_")[0])
    titles = json.loads((COURSE.root / "source" / "outcomes.json").read_bytes())
    if unmatched := titles.keys() ^ served.keys():
        raise ValueError(f"These outcomes lack a title or an assignment: {sorted(unmatched)}")
    page = _with_rows((DOCS / "course.md").read_text(encoding="utf-8"), "assignment", rows)
    return _with_rows(page, "outcome", ([k, titles[k], ", ".join(served[k])] for k in titles))


def audit_page(printed: str) -> str:
    page = (DOCS / "audit.md").read_text(encoding="utf-8")
    rows = {}
    for line in [*re.findall(r"(?m)^\| `\w+` \| [\d.]+/.*", page), *printed.splitlines()]:
        words = re.sub(r"[|`]", " ", line).split()
        if len(words) > 1 and re.fullmatch(r"[\d.]+/[\d.]+", words[1]):
            rows[words[0]] = [f"`{words[0]}`", *words[1:]]
    names = sorted(rows.keys() & set(COURSE.assignments()), key=_place)
    return _with_rows(page, "assignment | model", (rows[name] for name in names))


def _place(name: str) -> tuple[int, str]:
    return KINDS.index(re.split(r"[\d_]", name)[0]), name


def _with_rows(page: str, header: str, rows: Iterable[list]) -> str:
    """With these rows in the first table whose header begins so."""
    text = "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)
    table = rf"(?m)(^\| {re.escape(header)} \|.*\n\|---.*\n)(?:\|.*\n)*"
    return re.sub(table, lambda found: found[1] + text, page, count=1)


if __name__ == "__main__":
    if sys.argv[1:] == ["--audit"]:
        (DOCS / "audit.md").write_text(audit_page(sys.stdin.read()), encoding="utf-8")
    else:
        found = [read_source(COURSE, name).assignment for name in COURSE.assignments()]
        (DOCS / "course.md").write_text(course_page(found), encoding="utf-8")
