"""`[final]` in course.toml: how the final grade is made up."""

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field, field_validator

from pgmlab.course.rules import FILE, Section, read_section
from pgmlab.errors import CourseError

OTHER_COLUMNS = ("student", "final", "reason")


class PartRules(Section):
    assignments: list[str] = Field(min_length=1)
    weight: float = Field(gt=0)
    drop_lowest: int = Field(0, ge=0)


class FinalRules(Section):
    scale: float = Field(100, gt=0)
    parts: dict[str, PartRules] = Field(min_length=1)

    @field_validator("parts")
    @classmethod
    def _have_columns_of_their_own(cls, parts: dict[str, PartRules]) -> dict[str, PartRules]:
        if parts.keys() & set(OTHER_COLUMNS):
            raise ValueError(f"A part may have any name but {', '.join(OTHER_COLUMNS)}")
        return parts

    def assignments_by_part(self, known: Sequence[str]) -> dict[str, list[str]]:
        """A name with no `*` stays even if it is unknown: it may be a paper that is yet to come."""
        found: dict[str, list[str]] = {}
        for part, rules in self.parts.items():
            key = f"{FILE}: `final.parts.{part}.assignments`"
            names = sorted({name for typed in rules.assignments for name in _named(typed, known)})
            if not names:
                raise CourseError(f"{key} matches no assignment. Allowed: {', '.join(known)}.")
            for other, taken in found.items():
                if twice := [name for name in names if name in taken]:
                    raise CourseError(
                        f"{key} takes {twice[0]}, which is in `{other}` too. "
                        "An assignment is allowed in one part only."
                    )
            found[part] = names
        return found


def final_rules(root: Path) -> FinalRules | None:
    return read_section(root, "final", FinalRules)


def _named(typed: str, known: Sequence[str]) -> list[str]:
    """As in a command, `ex03` will do for `ex03_em_step`."""
    if typed in known:
        return [typed]
    matching = [name for name in known if fnmatchcase(name.casefold(), typed.casefold())]
    if matching or glob.has_magic(typed):
        return matching
    longer = [name for name in known if name.casefold().startswith(f"{typed.casefold()}_")]
    return longer if len(longer) == 1 else [typed]
