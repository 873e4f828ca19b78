"""Time as a notebook is charged for it: on the CPU or asleep, but never waiting for its turn.

So a busy machine changes no mark.
"""

import contextlib
from collections.abc import Callable

import psutil

from pgmlab.sandbox.family import members

TICK = 0.05


class Clock:
    def __init__(self, group: int) -> None:
        self.group = group
        self.cpu_so_far = 0.0

    def tick(self, has_replied: Callable[[], bool]) -> float:
        """The seconds used since the last tick. Waiting for the next request is free."""
        cpu, states = 0.0, set()
        for process in members(self.group):
            with contextlib.suppress(psutil.NoSuchProcess), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                states.add(process.status())
        is_held_up = psutil.STATUS_RUNNING in states or states == {psutil.STATUS_DISK_SLEEP}
        used = max(cpu - self.cpu_so_far, 0.0 if is_held_up or has_replied() else TICK)
        self.cpu_so_far = cpu
        return used
