"""Run a plan in the sandbox, past errors. After a hang or a crash, start again without it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pgmlab.grading.criterion import NotAttempted, Undefined, Wrong
from pgmlab.grading.portable import helper_source
from pgmlab.grading.work import Helper
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.plan import Step
from pgmlab.limits import Limits
from pgmlab.sandbox.session import Child, Raised, Sandbox, Stopped, modules_to_warm
from pgmlab.text import printable

MOST_RESTARTS = 20


@dataclass(frozen=True)
class SandboxWork:
    """The notebook's names in a child, for graders."""

    child: Child
    problems: list[dict[str, Any]] | None = None

    def value(self, name: str) -> Any:
        return self._ask("value", name)

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        return self._ask("call", name, arguments, helper and helper_source(helper))

    def _ask(self, method: str, name: str, *arguments: Any) -> Any:
        try:
            return self.child.request(method, name, *arguments)
        except Raised as raised:
            if raised.kind == "NotImplementedError":
                raise NotAttempted from None
            if raised.kind == "Undefined":
                raise Undefined(name) from None
            raise Wrong(f"It raised {raised}") from None


@dataclass
class Trace:
    """What happened to the statements of one run."""

    stopped: dict[Step, str] = field(default_factory=dict)
    raised: dict[Step, Raised] = field(default_factory=dict)
    printed: dict[RebuiltCell, str] = field(default_factory=dict)
    ran_out_of_time: bool = False


@dataclass(frozen=True)
class Runner:
    """Where a notebook runs."""

    sandbox: Sandbox
    files: Mapping[str, bytes]
    limits: Limits

    def run(
        self,
        steps: list[Step],
        at_test: Callable[[Step, Child], None],
        without: Mapping[Step, str] | None = None,
        keep_output: bool = False,
    ) -> Trace:
        """`at_test` is called each time that a test is reached, so again after a restart."""
        trace = Trace(stopped=dict(without or {}))
        seconds: dict[Step, float] = {}  # a replay is not charged twice
        restarts = 0
        own = [code.decode(errors="replace") for n, code in self.files.items() if n.endswith(".py")]
        modules = modules_to_warm("\n".join([*(step.text for step in steps), *own]))
        while True:
            trace.printed.clear()
            with self.sandbox.child(self.files, self.limits, modules) as child:
                for step in steps:
                    is_too_late = trace.ran_out_of_time and step.is_students and step not in seconds
                    if is_too_late or step in trace.stopped:
                        continue
                    child.start_step()
                    try:
                        if step.is_test:
                            at_test(step, child)
                        else:
                            _execute(step, child, trace, keep_output)
                    except Stopped as stop:
                        trace.stopped[step] = str(stop)
                    if not step.is_test:
                        restarts += step in trace.stopped
                        seconds[step] = child.seconds
                        spent = sum(seconds.values()) if child.seconds else 0
                        if spent > self.limits.notebook_seconds or restarts > MOST_RESTARTS:
                            trace.ran_out_of_time = True
                    if step in trace.stopped:
                        break
                else:
                    return trace


def _execute(step: Step, child: Child, trace: Trace, keep_output: bool) -> None:
    assert step.statement
    try:
        child.request("execute", step.statement.text, keep_output and step.statement.is_last)
    except Raised as raised:
        if not step.is_early:
            trace.raised[step] = raised
    printed = take_printed(child) if keep_output else ""
    if printed and not step.is_early:
        so_far = trace.printed.get(step.rebuilt, "") + printed
        trace.printed[step.rebuilt] = so_far[: child.limits.output_characters + 1]


def take_printed(child: Child) -> str:
    try:
        text = child.request("printed")
    except Raised:
        return ""
    return printable(text) if isinstance(text, str) else ""
