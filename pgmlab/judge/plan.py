"""Which statements of a rebuilt notebook run, and in what order."""

import builtins
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from pgmlab.assignment import Cell
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.limits import MB
from pgmlab.mentions import named_by
from pgmlab.statements import Statement, around_typos, parse

BUILTINS = frozenset(vars(builtins))
# Statements that define whatever a file does: `from mine import *`, `%run` and `exec`.
RUNS_A_FILE = re.compile(r"\bimport\s*\*|\.run_line_magic\('run', '(.*)'|(?<![\w.])exec\(")
WRITES_A_FILE = re.compile(r"\s*%%(?:write)?file\s+(?:-\S+\s+)?[\"']?([^\s\"']+).*\n")
SETS_AN_ATTRIBUTE = re.compile(r"(\w+)(?:\.\w+)+\s*=(?!=)")


@dataclass(frozen=True, eq=False)
class Step:
    """One statement of a cell or, without one, a whole test cell."""

    rebuilt: RebuiltCell
    statement: Statement | None
    binds: frozenset[str]
    uses: frozenset[str]
    is_early: bool = False  # an extra run, above its place

    @property
    def is_test(self) -> bool:
        return self.statement is None

    @property
    def test_cell(self) -> Cell:
        assert self.rebuilt.original
        return self.rebuilt.original

    @property
    def points(self) -> float:
        return self.rebuilt.original.points if self.rebuilt.original else 0

    @property
    def text(self) -> str:
        """What runs in the sandbox: nothing, for a test that names a criterion."""
        cell = self.rebuilt.original
        if self.statement:
            return self.statement.text
        return cell.source if cell and not cell.link else ""

    @property
    def is_students(self) -> bool:
        return self.rebuilt.is_students

    @property
    def is_import(self) -> bool:
        return bool(self.statement and self.statement.is_import)

    @property
    def declares(self) -> bool:
        return self.is_import or bool(self.statement and self.statement.is_definition)


def full_plan(
    cells: list[RebuiltCell],
    needs: Callable[[Cell], Iterable[str]],
    files: Mapping[str, bytes] | None = None,
) -> list[Step]:
    """Everything down to the last code that carries points. `needs` gives a criterion's names."""
    slots = [cell.original for cell in cells if cell.original and cell.original.asks_for]
    steps = [step for rebuilt in cells for step in _steps(rebuilt, needs, slots)]
    if files := _with_written_files(cells, files or {}):
        asked = _union(slot.asks_for for slot in slots)
        steps = [_with_names_from_files(step, asked, files) for step in steps]
    steps = _with_early_runs(_without_replaced_stubs(steps))
    scored = [i for i, step in enumerate(steps) if step.points]
    return _without_idle_declarations(steps[: max(scored, default=-1) + 1])


def bare_plan(steps: list[Step], tests: list[Step]) -> list[Step]:
    """The steps without the student's scratch work: what these tests need, by itself."""
    steps = steps[: max(map(steps.index, tests)) + 1]
    asked, given = _asked(steps), _given(steps)
    settled = _union(step.binds for step in steps if step.is_students and step.rebuilt.original)

    def takes_over(step: Step) -> bool:
        """It rebinds a name that Python, the course or an answer cell had set."""
        if not step.is_students or step.is_import:
            return False
        is_own_variable = step.rebuilt.original is None and not step.declares
        return bool((step.binds - asked) & (given | settled if is_own_variable else given))

    # A statement that mentions a variable may be filling it in.
    kept = _reached([step for step in steps if not takes_over(step)], tests, lambda s: s.uses)
    return [step for step in steps if step in kept or not step.is_students]


def needed_steps(steps: list[Step], tests: Collection[Step]) -> set[Step]:
    """What the tests plainly rely on, to run when time is short.

    An experiment in a cell of the student's own is not needed just because it reads a variable.
    """

    def may_change(step: Step) -> frozenset[str]:
        return step.uses if step.rebuilt.original or not step.statement else step.statement.alters

    return _reached(steps, tests, may_change)


def _reached(
    steps: list[Step], tests: Collection[Step], may_change: Callable[[Step], frozenset[str]]
) -> set[Step]:
    variables = _union(s.binds for s in steps if s.is_students and not s.declares)
    concerned: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        changes = may_change(step) & variables if step.is_students else frozenset()
        for name in step.binds | changes:
            concerned[name].append(step)

    kept = {step for step in steps if step.is_import and step.text.endswith("*")}
    needed = [name for test in tests for name in test.uses]
    while needed:
        for step in concerned.pop(needed.pop(), []):
            kept.add(step)
            needed += step.uses
    return kept


def with_later_definitions(
    cells: list[RebuiltCell],
    steps: list[Step],
    test: RebuiltCell,
    variables: frozenset[str],
    files: Mapping[str, bytes],
) -> tuple[list[RebuiltCell], list[str]]:
    """The cells, with those that define again what the test uses moved above it, and the names.

    Functions and classes count, and `variables` however they are set.
    """
    at = cells.index(test)
    below = [cell for cell in cells[at:] if cell.is_students and cell.kind == "code"]
    tests = [step for step in steps if step.rebuilt is test]
    used = _union(step.uses for step in (*tests, *needed_steps(steps, tests))) if below else set()
    moved = []
    names: set[str] = set()
    for cell in below:
        statements = parse(cell.text).statements
        again = _union(s.binds & (used if s.is_definition else variables) for s in statements)
        again |= variables & _union(_names_from_files(s, files) for s in statements)
        if again - (cell.original.asks_for if cell.original else frozenset()):
            moved.append(cell)
            names |= again
    return [*cells[:at], *moved, *(cell for cell in cells[at:] if cell not in moved)], sorted(names)


def is_ordinary(steps: list[Step]) -> bool:
    """Whether a test runs inside the sandbox, as in stock nbgrader."""
    return any(step.is_test and step.text for step in steps)


def patches_a_library(steps: list[Step]) -> bool:
    imported = _union(step.binds for step in steps if step.is_import)
    patches = (SETS_AN_ATTRIBUTE.match(step.text) for step in steps if step.is_students)
    return any(patch and patch[1] in imported for patch in patches)


def could_disturb(steps: list[Step], bare: list[Step]) -> bool:
    """Whether what `bare` leaves out is more than the definitions and numbers of other answers."""
    given = _given(steps)
    return any(
        step.rebuilt.original is None
        or (step.uses and not step.declares)
        or (step.binds & given and not step.is_import)
        for step in set(steps[: steps.index(bare[-1])]) - set(bare)
    )


def redefinitions(steps: list[Step]) -> list[str]:
    """The answers that are defined more than once above a test of theirs."""
    asked = _asked(steps)
    places: dict[str, set[RebuiltCell | Step]] = defaultdict(set)
    repeated = set()
    for step in steps:
        if step.is_students and not step.is_early:
            for name in step.binds & asked:
                places[name].add(step if step.declares else step.rebuilt)
        elif step.is_test:
            repeated |= {name for name in step.uses if len(places[name]) > 1}
    return sorted(repeated)


def _steps(
    rebuilt: RebuiltCell, needs: Callable[[Cell], Iterable[str]], slots: list[Cell]
) -> list[Step]:
    cell = rebuilt.original
    if rebuilt.kind != "code" or (cell and cell.is_skipped and cell.role == "given"):
        return []
    if cell and cell.link:
        return [Step(rebuilt, None, frozenset(), frozenset(needs(cell)))]
    if cell and cell.role == "test":
        test = parse(cell.source).statements
        return [Step(rebuilt, None, _union(s.binds for s in test), _union(s.uses for s in test))]
    statements = parse(rebuilt.text).statements
    if parse(rebuilt.text).syntax_error and rebuilt.is_students:
        # Where one cell holds several typed answers, a typo costs only the answer that has it.
        values = _union(slot.asks_for for slot in slots if _asks_for_values(slot))
        statements = around_typos(rebuilt.text, values)
    return [Step(rebuilt, s, s.binds, s.uses) for s in statements]


def _asks_for_values(slot: Cell) -> bool:
    code = (parse(text).statements for text in (slot.released, slot.source))
    return len(slot.asks_for) > 1 and not any(s.is_definition for part in code for s in part)


def _with_written_files(cells: list[RebuiltCell], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files, with what the student's `%%writefile` cells put in them."""
    found = dict(files)
    for cell in cells:
        if cell.is_students and (magic := WRITES_A_FILE.match(cell.text)):
            found[magic[1]] = found.get(magic[1], b"") + b"\n" + cell.text[magic.end() :].encode()
    return found


def _with_names_from_files(step: Step, asked: frozenset[str], files: Mapping[str, bytes]) -> Step:
    if not (step.is_students and step.statement):
        return step
    names = _names_from_files(step.statement, files) & asked
    return replace(step, binds=step.binds | names) if names else step


def _names_from_files(statement: Statement, files: Mapping[str, bytes]) -> frozenset[str]:
    if statement.is_definition or not (runs := RUNS_A_FILE.search(statement.text)):
        return frozenset()
    named = named_by([statement.text, f"%run {runs[1] or ''}"], files)
    modules = [code for name, code in named.items() if name.endswith(".py")]
    texts = (code.decode("utf-8-sig", errors="replace") for code in modules if len(code) < MB)
    return _union(parse(text).defines for text in texts)


def _without_replaced_stubs(steps: list[Step]) -> list[Step]:
    """A stub that is left as it was released must not undo an answer written elsewhere."""
    stubs = {
        statement.text
        for cell in {step.rebuilt.original for step in steps}
        if cell and cell.is_slot
        for statement in parse(cell.released).statements
        if "NotImplementedError" in statement.text or statement.text.endswith("= ...")
    }

    def is_stub(step: Step) -> bool:
        return bool(step.statement and (step.statement.is_stub or step.text in stubs))

    answered = _union(step.binds for step in steps if step.is_students and not is_stub(step))
    return [step for step in steps if not (is_stub(step) and step.binds & answered)]


def _without_idle_declarations(steps: list[Step]) -> list[Step]:
    """The course imports and defines for its figures and self-checks, which are not run."""
    if is_ordinary(steps):  # it runs whole
        return steps
    idle = {step for step in steps if step.declares and step.binds and not step.is_students}
    wanted = set(steps) - idle
    while wanted:
        # Any mention counts, as a magic hides the names that it uses.
        words = set(re.findall(r"\w+", " ".join(step.text for step in wanted)))
        words |= _union(step.uses for step in wanted)
        wanted = {step for step in idle if step.binds & words}
        idle -= wanted
    return [step for step in steps if step not in idle]


def _with_early_runs(steps: list[Step]) -> list[Step]:
    """In a live kernel, cells run in any order: a cell also runs above the first that needs it."""
    cells: dict[RebuiltCell, list[Step]] = defaultdict(list)
    provider: dict[str, RebuiltCell] = {}
    for step in steps:
        cells[step.rebuilt].append(step)
        for name in step.binds - BUILTINS if step.is_students else ():
            provider.setdefault(name, step.rebuilt)

    ordered: list[Step] = []
    started: set[RebuiltCell] = set()
    bound: set[str] = set()
    pending = steps[::-1]
    while pending:
        step = pending[-1]
        started.add(step.rebuilt)
        wanted = (provider.get(name) for name in sorted(step.uses - step.binds - bound))
        if early := next(
            (rebuilt for rebuilt in wanted if rebuilt and rebuilt not in started), None
        ):
            pending += [replace(other, is_early=True) for other in reversed(cells[early])]
        else:
            ordered.append(pending.pop())
            bound |= step.binds
    return ordered


def _asked(steps: list[Step]) -> frozenset[str]:
    return _union(step.rebuilt.original.asks_for for step in steps if step.rebuilt.original)


def _given(steps: list[Step]) -> frozenset[str]:
    return BUILTINS | _union(step.binds for step in steps if not step.is_students)


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)
