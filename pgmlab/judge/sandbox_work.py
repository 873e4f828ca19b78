"""The notebook's names in a child, as graders see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pgmlab.grading.criterion import Crashed, NotAttempted, Undefined
from pgmlab.grading.portable import helper_source
from pgmlab.grading.problems import Problem
from pgmlab.grading.work import Helper
from pgmlab.sandbox.session import Child, Raised


@dataclass(frozen=True)
class SandboxWork:
    child: Child
    problems: Sequence[Problem] | None = None
    # If given, each variable keeps the first value that is read, so nobody gets a second guess.
    first_values: dict[str, Any] | None = None

    def value(self, name: str) -> Any:
        if self.first_values is None:
            return self._ask("value", name)
        if name in self.first_values:
            return self.first_values[name]
        value = self._ask("value", name)
        if value is not Ellipsis and value is not None:
            self.first_values[name] = value
        return value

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
            raise Crashed(f"It raised {raised}", raised.kind, raised.line) from None
