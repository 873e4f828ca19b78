"""Change course.toml, keeping the instructor's comments and layout."""

import tempfile
from pathlib import Path

import tomlkit

from pgmlab.course.final_rules import final_rules
from pgmlab.course.folder import Course
from pgmlab.course.rules import FILE, read_section
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.record.lateness import LateRules
from pgmlab.workflow.term import marked_assignments

GRADE_SECTIONS = ("final", "late")


def set_seed(root: Path, seed: int) -> None:
    rules = _document(root)
    rules.setdefault("grading", tomlkit.table())["seed"] = seed
    write_atomically(root / FILE, tomlkit.dumps(rules).encode())


def grading_rules_text(course: Course) -> str:
    """`[final]` and `[late]`, as course.toml has them."""
    rules = _document(course.root)
    for name in set(rules) - set(GRADE_SECTIONS):
        del rules[name]
    return tomlkit.dumps(rules).strip()


def save_grading_rules(course: Course, text: str) -> None:
    """Replace `[final]` and `[late]`, if the new ones can be used. The rest stays as it is."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder)
        (trial / FILE).write_text(text, encoding="utf-8")
        read_section(trial, "late", LateRules)
        if final := final_rules(trial):
            final.assignments_by_part(marked_assignments(course))
        typed = _document(trial)
    if others := sorted(set(typed) - set(GRADE_SECTIONS)):
        raise UserError(f"`{others[0]}` is changed in {FILE} itself. Allowed here: final, late.")
    rules = _document(course.root)
    for name in set(rules) & set(GRADE_SECTIONS):
        del rules[name]
    rules.update(typed)
    write_atomically(course.root / FILE, tomlkit.dumps(rules).encode())


def _document(root: Path) -> tomlkit.TOMLDocument:
    path = root / FILE
    return tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
