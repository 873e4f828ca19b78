"""Work out which files `update` and `add` would write. Nothing here runs or changes a course."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pgmlab.course import shipped
from pgmlab.course.fingerprint import without_comments
from pgmlab.course.folder import Course
from pgmlab.course.merging import Conflict, Side, is_same, merged, moved_edits
from pgmlab.course.shipped import Files

SETTINGS = ""  # in place of an assignment's name, for the files of the course as a whole


@dataclass(frozen=True)
class Change:
    before: bytes | None
    after: bytes | None
    has_edits: bool = False  # the instructor's


@dataclass
class Update:
    """Of one assignment. All of it is made, or none."""

    name: str
    changes: dict[str, Change] = field(default_factory=dict)
    originals: Files = field(default_factory=dict)  # to remember, once it is made
    retired: set[str] = field(default_factory=set)  # files that are no longer shipped
    kept_for: dict[str, list[str]] = field(default_factory=dict)  # file: who must not change
    conflicts: dict[str, str] = field(default_factory=dict)  # file: why
    fault: str = ""  # found by trying it
    breaks: str = ""  # the other assignment that has the fault, if it is not this one

    @property
    def is_possible(self) -> bool:
        return not (self.conflicts or self.fault)

    def alters(self, files: Collection[str]) -> bool:
        """Whether code that uses these files could run differently afterwards."""
        changed = (f for f, c in self.changes.items() if not _runs_alike(f, c.before, c.after))
        return any(file in files for file in (*changed, *self.retired))


@dataclass
class Planner:
    course: Course
    frozen: Collection[str]  # assignments in which nothing that can move a mark may change
    prefer: Side | None = None

    def __post_init__(self) -> None:
        self.bundle = shipped.shipped_course()
        self.originals = shipped.originals(self.course)

    @cached_property
    def uses(self) -> dict[str, Files]:
        """The files of each assignment that is in the course now."""
        return {name: shipped.files_of(self.course, name) for name in self.course.assignments()}

    def users(self, file: str) -> list[str]:
        return [name for name, files in self.uses.items() if file in files]

    def plan(self, names: Sequence[str]) -> list[Update]:
        """Each update builds on those before it, as assignments share files."""
        updates = []
        written: dict[str, bytes | None] = {}
        for name in names:
            updates.append(update := self._update(name, written, names))
            if update.is_possible:
                written |= {file: change.after for file, change in update.changes.items()}
        if any(update.conflicts for update in updates):  # what they use has to stay
            again = iter(self.plan([update.name for update in updates if not update.conflicts]))
            return [update if update.conflicts else next(again) for update in updates]
        return updates

    def _update(self, name: str, written: dict[str, bytes | None], names: Sequence[str]) -> Update:
        update, new = Update(name), self._shipped(name)
        on_disk = shipped.read(self.course, new)
        result: dict[str, bytes | None] = {}
        for file, content in new.items():
            mine = on_disk.get(file)
            # A module that the assignment imports comes back, even if it was deleted.
            is_needed = mine is None and (file.endswith(".py") or name not in self.uses)
            original = None if is_needed else self.originals.get(file)
            try:
                after = written.get(file) or merged(file, original, mine, content, self.prefer)
            except Conflict as conflict:
                update.conflicts[file] = str(conflict)
                continue
            holders = [user for user in self.users(file) if user in self.frozen]
            if holders and not _runs_alike(file, mine, after):
                update.kept_for[file] = holders
            else:
                result[file], update.originals[file] = after, content
        if name != SETTINGS:
            self._retire(update, result, names)
        on_disk |= shipped.read(self.course, update.retired)
        for file, after in result.items():
            if after != on_disk.get(file):
                has_edits = after is not None and after != new[file]
                update.changes[file] = Change(on_disk.get(file), after, has_edits)
        return update

    def _shipped(self, name: str) -> Files:
        if name == SETTINGS:
            known = self.originals.keys() & {*shipped.SETTINGS, shipped.OUTCOMES}
            return shipped.read(self.bundle, known)
        files = shipped.files_of(self.bundle, name)
        if name not in self.uses and not shipped.read(self.course, [shipped.OUTCOMES]):
            files |= shipped.read(self.bundle, [shipped.OUTCOMES])
        return files

    def _retire(
        self, update: Update, result: dict[str, bytes | None], names: Sequence[str]
    ) -> None:
        """Remove what is no longer shipped, and take the instructor's edits of it along."""
        present = self.uses.get(update.name) or shipped.files_of(self.course, update.name)
        for file, mine in present.items():
            if file not in self.originals or shipped.place(self.bundle, file).exists():
                continue
            update.retired.add(file)
            if all(user in names for user in self.users(file)):
                result[file] = None
            if not is_same(file, mine, self.originals[file]):
                homes = {f: text for f, text in result.items() if text and f.endswith(".py")}
                # The edits of another assignment's grader go into that assignment's package.
                is_anothers = Path(file).stem in self.uses.keys() - {update.name}
                prefer = Side.SHIPPED if is_anothers else self.prefer
                try:
                    result |= moved_edits(self.originals[file], mine, homes, prefer)
                except Conflict as conflict:
                    update.conflicts[file] = str(conflict)


def _runs_alike(file: str, before: bytes | None, after: bytes | None) -> bool:
    if before and after and before != after and file.endswith(".py"):
        return without_comments(before) == without_comments(after)
    return before == after
