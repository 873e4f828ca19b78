"""The parts of the benchmark. Each prints its tables, and judges targets on medians."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median

from loky import cpu_count

from benchmarks import tools
from benchmarks.classes import Class, simulated_course
from benchmarks.meter import Command, Cost, measure
from benchmarks.site import measure_site
from benchmarks.tables import (
    COST_COLUMNS,
    TARGET_COLUMNS,
    cost_cells,
    header,
    row,
    say,
    spread,
    verdict,
)
from benchmarks.unchanged import REALLY_GRADED, grade_unchanged

EX03, EX05 = "ex03_em_step", "ex05_forward_backward"


@dataclass(frozen=True)
class Sizes:
    students: int
    rival_students: int
    repeats: int
    assignments: list[str]


@dataclass(frozen=True)
class Rival:
    name: str
    grade: Callable[[Class], tools.Run]
    times_slower: int  # the target


def rivals(sizes: Sizes) -> None:
    cores = cpu_count()
    stock = partial(Rival, "nbgrader, one process", partial(tools.nbgrader, processes=1))
    per_core = Rival("nbgrader, one process per core", partial(tools.nbgrader, processes=cores), 10)
    otter = Rival("otter, one process per core", partial(tools.otter, processes=cores), 10)
    for name, others in ((EX03, [otter, stock(50), per_core]), (EX05, [stock(20), per_core])):
        if name in sizes.assignments:
            with simulated_course([name], sizes.students) as (group,):
                _race(group, others, sizes)


def _race(group: Class, others: list[Rival], sizes: Sizes) -> None:
    few = group.first(sizes.rival_students)
    entries = [(rival.name, rival.grade, few) for rival in others]
    entries.append(("floor (one core, warm)", tools.floor, group))
    runs: dict[str, list[tools.Run]] = defaultdict(list)
    for _ in range(sizes.repeats):  # by turns, so that a slow spell falls on all the tools
        runs["pgmlab"].append(ours := tools.pgmlab(group))
        for tool, grade, graded in entries:
            runs[tool].append(grade(graded))
            tools.require_agreement(graded, ours, tool, runs[tool][-1])

    say(f"## Rivals on {group.assignment.name}\n\nThe scores agree on every test cell.")
    if few.students != group.students:
        say(
            f"The rivals graded only the first {len(few.students)} of the {sizes.students} "
            "submissions, so their start-up weighs more. Throughput is compared per submission."
        )
    each = {tool: [run.cost.wall / len(run.scores) for run in runs[tool]] for tool in runs}
    header(["tool", "submissions", *COST_COLUMNS, "wall per submission (s)"])
    for tool, own in runs.items():
        costs = cost_cells([run.cost for run in own])
        row([tool, len(own[0].scores), *costs, spread(each[tool], 3)])
    header(TARGET_COLUMNS)
    for rival in others:
        ratios = [t / ours for t, ours in zip(each[rival.name], each["pgmlab"], strict=True)]
        target = f"{rival.times_slower} times the throughput of {rival.name}"
        row([target, spread(ratios, 1), verdict(median(ratios) >= rival.times_slower)])


def floor(sizes: Sizes) -> None:
    say(f"## The floor\n\n{sizes.students} submissions each. pgmlab's start-up is included.")
    say("Target: CPU time within 1.5 times the floor plus 0.1 s per submission.")
    per_submission = ["floor CPU each (s)", "pgmlab CPU each (s)", "allowed (s)"]
    header(["assignment", *COST_COLUMNS, *per_submission, "verdict"])
    for name in sizes.assignments:
        with simulated_course([name], sizes.students) as (group,):
            pairs = [(tools.pgmlab(group), tools.floor(group)) for _ in range(sizes.repeats)]
        for ours, least in pairs:
            tools.require_agreement(group, ours, "the floor", least)
        spent = [ours.cost.cpu / sizes.students for ours, _ in pairs]
        floors = [least.cost.cpu / sizes.students for _, least in pairs]
        allowed = 1.5 * median(floors) + 0.1
        costs = cost_cells([ours.cost for ours, _ in pairs])
        each = [spread(floors, 3), spread(spent, 3), f"{allowed:.3f}"]
        row([name, *costs, *each, verdict(median(spent) <= allowed)])


def latency(sizes: Sizes) -> None:
    def report(work: str, costs: list[Cost], seconds: float) -> None:
        is_met = median(cost.wall for cost in costs) < seconds
        row([work, *cost_cells(costs), f"under {seconds:g} s", verdict(is_met)])

    say(
        "## Latency\n\nCold means a new process, with files in the system's cache. For the "
        f"unchanged course, up to {REALLY_GRADED} students are graded and the others are copies."
    )
    header(["work", *COST_COLUMNS, "target", "verdict"])
    with simulated_course([EX03], 1) as (group,):
        (notebook,) = group.notebooks(group.students[0])
        for work, arguments, seconds in (
            (f"`pgmlab check` on {EX03}, from cold", ["check", str(notebook)], 3),
            ("`pgmlab --help`", ["--help"], 0.3),
        ):
            command = Command(["pgmlab", *arguments], str(group.course.root))
            report(work, [measure(command) for _ in range(sizes.repeats)], seconds)
    course = f"{sizes.students} students × {len(sizes.assignments)} assignments"
    costs = grade_unchanged(sizes.assignments, sizes.students, sizes.repeats)
    report(f"`pgmlab grade` with nothing changed, {course}", costs, 5)


def scale(sizes: Sizes) -> None:
    few, many = sizes.students, 10 * sizes.students
    pairs = []
    with simulated_course([EX03], many) as (group,):
        for _ in range(sizes.repeats):
            small, large = tools.pgmlab(group.first(few)), tools.pgmlab(group)
            tools.require_agreement(group.first(few), small, "the larger run", large)
            pairs.append((small.cost, large.cost))

    say(f"## Scale on {EX03}")
    header(["submissions", *COST_COLUMNS, "the main process's CPU (s)"])
    for size, costs in zip((few, many), zip(*pairs, strict=True), strict=True):
        row([size, *cost_cells(costs), spread([cost.main_cpu for cost in costs])])
    header(TARGET_COLUMNS)
    for what, most, ratios in (
        ("time", 11, [b.wall / a.wall for a, b in pairs]),
        ("memory", 1.2, [b.memory_mb / a.memory_mb for a, b in pairs]),
    ):
        target = f"{many} against {few}: at most {most} times the {what}"
        row([target, spread(ratios), verdict(median(ratios) <= most)])
    writer = [1000 * (b.main_cpu - a.main_cpu) / (many - few) for a, b in pairs]
    target = "the single writer spends at most 4 ms of CPU on each further submission"
    row([target, spread(writer, 1), verdict(median(writer) <= 4)])


def site(sizes: Sizes) -> None:
    """The usual 200 students stand for the site's targets: 300 of them, and 5,000 attempts."""
    measure_site(max(2, sizes.students * 3 // 2), sizes.students * 25)


PARTS = {part.__name__: part for part in (rivals, floor, latency, scale, site)}
