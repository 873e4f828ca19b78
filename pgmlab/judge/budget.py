"""One notebook's time, shared by all its runs. docs/submissions.md explains the rules."""

from dataclasses import dataclass

from pgmlab.limits import Limits

SCRATCH_SHARE = 2 / 3  # of the notebook's time; the rest is kept for the answers
TEST_SHARE = 1 / 5  # of `cell_seconds`, which is set to five times the slowest honest answer
QUICK = 0.25  # seconds: enough for a definition or a typed number
LAST_SECONDS = 5  # for all such quick statements, once every other allowance is gone


@dataclass
class Budget:
    """Everything is charged to it, except a test that passes."""

    limits: Limits
    spent: float = 0
    lost_on_tests: float = 0
    overtime: float = 0  # spent on statements after the limit

    @property
    def left(self) -> float:
        return self.limits.notebook_seconds - self.spent

    @property
    def least_for_a_test(self) -> float:
        return self._at_most_a_cell(max(TEST_SHARE * self.limits.cell_seconds, QUICK))

    def for_scratch(self) -> float:
        """For a statement that no test needs. 0 if it is to be left out."""
        left = SCRATCH_SHARE * self.limits.notebook_seconds - self.spent
        return self._at_most_a_cell(left) if left >= QUICK or not self.spent else 0

    def for_answer(self) -> float:
        """For a statement that a test needs. Past the limit, each hang halves the allowance."""
        grace = self.limits.cell_seconds - self.overtime
        if grace < -LAST_SECONDS:
            return 0
        return self._at_most_a_cell(max(self.left, grace / 2, QUICK))

    def for_test(self, waiting: int) -> float:
        """Once a test has lost time, those that are waiting share what is left."""
        if self.lost_on_tests < self.least_for_a_test:
            return self.limits.cell_seconds
        return self._at_most_a_cell(max(self.left / waiting, self.least_for_a_test))

    def charge_statement(self, seconds: float) -> None:
        self.overtime += max(0, seconds - max(0, self.left))
        self.spent += seconds

    def charge_test(self, seconds: float) -> None:
        self.lost_on_tests += seconds
        self.spent += seconds

    def _at_most_a_cell(self, seconds: float) -> float:
        return min(self.limits.cell_seconds, round(seconds, 2))
