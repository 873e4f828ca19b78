"""Which workers may grade. Each is checked when it appears, and only then sent the course."""

import contextlib
import sys
import time
import uuid
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from pgmlab.cluster import worker
from pgmlab.cluster.connection import ClusterError, Connection
from pgmlab.cluster.versions import versions
from pgmlab.text import printable

ROLL_CALL_SECONDS = 0.5
ADMISSION_SECONDS = 300
FAREWELL_SECONDS = 2


@dataclass(eq=False)
class Member:
    address: str
    name: str
    threads: int
    step: Future | None  # of its admission, while that is under way
    is_checked: bool = False
    refusal: str = ""
    seen_at: float = field(default_factory=time.monotonic)


class CheckedWorkers:
    def __init__(self, connection: Connection, course: dict[str, bytes]) -> None:
        self.connection, self.course = connection, course
        self.run = uuid.uuid4().hex
        self.versions = versions()
        self.members: dict[str, Member] = {}
        self.has_had_workers = False
        self.alone_since: float | None = None
        self._call_the_roll()

    @property
    def ready(self) -> list[Member]:
        return [m for m in self.members.values() if not m.step and not m.refusal]

    @property
    def admissions(self) -> list[Future]:
        return [member.step for member in self.members.values() if member.step]

    def update(self) -> None:
        """Note who has come and gone. Raises if there is no one left to wait for."""
        if time.monotonic() >= self.next_roll_call:
            self._call_the_roll()
        for member in self.members.values():
            self._admit(member)
        self.has_had_workers |= bool(self.ready)
        self._require_workers()

    def forget(self, member: Member) -> None:
        """If it is still there, it is checked again as a newcomer."""
        if member.step:
            member.step.cancel()
        del self.members[member.address]
        self.next_roll_call = 0.0

    def dismiss(self) -> None:
        """Have the workers delete the course. One that misses this does so when it is idle."""
        holders = [member.address for member in self.members.values() if not member.refusal]
        with contextlib.suppress(ClusterError):
            farewells = [self.connection.call(at, worker.leave, self.run) for at in holders]
            wait(farewells, FAREWELL_SECONDS)

    def _call_the_roll(self) -> None:
        present = self.connection.workers()
        self.next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
        for address in self.members.keys() - present.keys():
            self.forget(self.members[address])
        for address in present.keys() - self.members.keys():
            about = present[address]
            name = address if about["name"] == address else f"{about['name']} ({address})"
            check = self.connection.call(address, worker.enter, self.run, self.versions)
            self.members[address] = Member(address, name, about["nthreads"], check)

    def _admit(self, member: Member) -> None:
        step = member.step
        if step is None:
            return
        if not step.done() or step.cancelled():
            if time.monotonic() > member.seen_at + ADMISSION_SECONDS:
                step.cancel()
                self._refuse(member, f"it did not answer in {ADMISSION_SECONDS} seconds")
        elif error := step.exception():
            self.connection.workers()  # raises if it is the scheduler that failed
            self._refuse(member, f"it cannot run pgmlab: {type(error).__name__}: {error}")
        elif objection := step.result():
            self._refuse(member, objection)
        elif member.is_checked:
            member.step = None
        else:
            member.is_checked = True
            member.step = self.connection.call(
                member.address, worker.receive, self.run, self.course
            )

    def _refuse(self, member: Member, why: str) -> None:
        member.step, member.refusal = None, why
        print(printable(f"Worker {member.name} is refused: {why}."), file=sys.stderr)

    def _require_workers(self) -> None:
        if self.ready or self.admissions:
            self.alone_since = None
            return
        self.alone_since = self.alone_since or time.monotonic()
        refused = ", ".join(member.name for member in self.members.values())
        # Later on, a worker that has just died may be on its way back.
        is_hopeless = refused and not self.has_had_workers
        if is_hopeless or time.monotonic() > self.alone_since + self.connection.patience:
            raise ClusterError(
                f"The scheduler at {self.connection.address} has no worker that can grade"
                + (printable(f" (refused: {refused})") if refused else "")
                + ". What was graded is recorded: start a worker, and run this again."
            )
