"""Run a plan in the sandbox, past errors. After a hang or a crash, start again without it."""

import contextlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.budget import QUICK, Budget
from pgmlab.judge.plan import Step, is_ordinary, needed_steps
from pgmlab.limits import Limits
from pgmlab.sandbox.session import Child, Raised, Sandbox, Stopped, modules_to_warm
from pgmlab.text import printable

MOST_RESTARTS = 20  # then scratch work is left out, and at three times as many, everything

AtTest = Callable[[Step, Child], bool]  # says whether the test passed


@dataclass
class Trace:
    """What happened to the steps of one run."""

    stopped: dict[Step, str] = field(default_factory=dict)
    cut_short: dict[Step, float] = field(default_factory=dict)  # tests given less than their time
    raised: dict[Step, Raised] = field(default_factory=dict)
    printed: dict[RebuiltCell, str] = field(default_factory=dict)
    ran_out_of_time: bool = False


class Runner:
    """Runs one notebook, as often as judging it takes, within one budget of time."""

    def __init__(self, sandbox: Sandbox, files: Mapping[str, bytes], limits: Limits) -> None:
        self.sandbox, self.files, self.limits = sandbox, files, limits
        self.budget = Budget(limits)

    def run(
        self,
        steps: list[Step],
        tests: Collection[Step],
        at_test: AtTest,
        without: Collection[Step] = (),
        keep_output: bool = False,
    ) -> Trace:
        """`at_test` is called once for each of `tests`.

        It is also called whenever an ordinary test is reached, as later cells may use its names.
        """
        left_out = {(step.rebuilt, step.statement) for step in without}
        if left_out:
            steps = [step for step in steps if (step.rebuilt, step.statement) not in left_out]
        run = _Run(self.budget, steps, set(tests) & set(steps), at_test, keep_output)
        own = [code.decode(errors="replace") for n, code in self.files.items() if n.endswith(".py")]
        modules = modules_to_warm("\n".join([*(step.text for step in steps), *own]))
        while True:
            with self.sandbox.child(self.files, self.limits, modules) as child:
                if run.reaches_the_end(child) or not (run.waiting or keep_output):
                    return run.trace


@dataclass
class _Run:
    budget: Budget
    steps: list[Step]
    waiting: set[Step]  # the tests that have no outcome yet
    at_test: AtTest
    keep_output: bool
    trace: Trace = field(default_factory=Trace)
    slow_tests: set[Step] = field(default_factory=set)
    needed: set[Step] | None = None  # worked out only if time runs short
    restarts: int = 0

    def reaches_the_end(self, child: Child) -> bool:
        self.trace.printed.clear()
        self.needed = None
        limits, all_cells = self.budget.limits, is_ordinary(self.steps)
        begun = None
        for step, following in zip(self.steps, [*self.steps[1:], None], strict=False):
            if step in self.trace.stopped or not (seconds := self._allowance(step)):
                continue
            if seconds != child.limits.cell_seconds:
                child.limits = replace(limits, cell_seconds=seconds)
            child.start_step()
            if step.is_test:
                self._test(step, child)
            else:
                is_a_cell = all_cells or step.is_students
                ends = following is None or following.rebuilt is not step.rebuilt
                begins, begun = begun is not step.rebuilt, None if ends else step.rebuilt
                self._execute(step, child, is_a_cell and begins, is_a_cell and ends)
            if step in self.trace.stopped:
                return False
        return True

    def _allowance(self, step: Step) -> float:
        """Its seconds, or 0 to leave it out."""
        budget, whole = self.budget, self.budget.limits.cell_seconds
        if step in self.waiting:
            return budget.for_test(len(self.waiting))
        if step.is_test:
            return whole if step.text and (budget.left > 0 or step not in self.slow_tests) else 0
        seconds = budget.for_scratch() if self.restarts <= MOST_RESTARTS else 0
        if seconds == whole:
            return whole
        if not step.is_students:  # the course's code is cut short only where it calls theirs
            theirs = (other.binds for other in self.steps if other.is_students)
            return max(budget.for_answer(), QUICK) if any(step.uses & b for b in theirs) else whole
        if self.needed is None:
            self.needed = needed_steps(self.steps, self.waiting)
        if step in self.needed and self.restarts <= 3 * MOST_RESTARTS:
            seconds = budget.for_answer()
        self.trace.ran_out_of_time |= not seconds
        return seconds

    def _test(self, step: Step, child: Child) -> None:
        is_first_time, passed = step in self.waiting, False
        self.waiting.discard(step)
        try:
            passed = self.at_test(step, child)
        except Stopped as stop:
            self.trace.stopped[step] = str(stop)
            allowed = child.limits.cell_seconds
            if allowed < child.seconds and allowed < self.budget.limits.cell_seconds:
                self.trace.cut_short[step] = allowed
        if child.seconds > QUICK:
            self.slow_tests.add(step)
        if not (passed and is_first_time):
            self.budget.charge_test(child.seconds)

    def _execute(self, step: Step, child: Child, begins: bool, ends: bool) -> None:
        assert step.statement
        try:
            if begins:
                tell(child, "begin_cell", step.rebuilt.text)
            try:
                shows = self.keep_output and step.statement.is_last
                child.request("execute", step.statement.text, shows)
            except Raised as raised:
                if not step.is_early:
                    self.trace.raised[step] = raised
            if ends:
                tell(child, "end_cell")
            if self.keep_output and (printed := take_printed(child)) and not step.is_early:
                so_far = self.trace.printed.get(step.rebuilt, "") + printed
                self.trace.printed[step.rebuilt] = so_far[: child.limits.output_characters + 1]
        except Stopped as stop:
            self.trace.stopped[step] = str(stop)
            self.restarts += 1
        self.budget.charge_statement(child.seconds)


def tell(child: Child, method: str, *arguments: object) -> None:
    """A request that costs nothing if the notebook has broken it."""
    with contextlib.suppress(Raised):
        child.request(method, *arguments)


def take_printed(child: Child) -> str:
    try:
        text = child.request("printed")
    except Raised:
        return ""
    return printable(text) if isinstance(text, str) else ""
