"""How often a wrong function is told its mistake. docs/diagnosis.md explains the figures.

    python -m benchmarks.diagnosis ex03_em_step lab01_maximum_likelihood
    python -m benchmarks.diagnosis --answers FOLDER --show

Without `--answers`, it takes the `@wrong_answer` functions of each grader. FOLDER holds one file
for each wrong answer, `FOLDER/ASSIGNMENT/anything.py`, with the text of an answer cell. A comment
`# slip` on the wrong line lets it count pointers that miss. The comment is removed for grading.
"""

import argparse
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from pgmlab.assignment import Assignment
from pgmlab.audit.trials import Trial, survey
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.judge.model_answers import model_answers, slot_of, submission_with
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import CellResult
from pgmlab.report.plain_text import diagnosis_as_text
from pgmlab.sandbox.confinement import required_abi
from pgmlab.statements import parse

KINDS = ("named", "located", "described", "case")
SLIP = re.compile(r"[ \t]*# slip\b.*")


@dataclass
class Tally:
    kinds: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)

    def row(self, name: str) -> str:
        total = sum(self.kinds[kind] for kind in KINDS)
        if not total:
            return f"{name}: no function failed"
        named, located, described, case = (self.kinds[kind] for kind in KINDS)
        return (
            f"{name}: {total} failed, {named} named, {located} located, {described} described, "
            f"{case} case. Named or located {(named + located) / total:.0%}, "
            f"any {1 - case / total:.0%}. CPU seconds each: "
            f"median {statistics.median(self.seconds):.2f}, most {max(self.seconds):.2f}."
        )


def from_files(folder: Path, assignment: Assignment) -> Iterator[tuple[Trial, set[int]]]:
    for path in sorted((folder / assignment.name).glob("*.py")):
        text = path.read_text().strip("\n")
        slips = {n for n, line in enumerate(text.split("\n"), 1) if SLIP.search(line)}
        names = frozenset(name for name in parse(text).defines if slot_of(assignment, name))
        if not names:
            raise SystemExit(f"{path} defines no answer of {assignment.name}.")
        slot = slot_of(assignment, min(names))
        assert slot
        yield Trial("wrong", path.name, {slot: SLIP.sub("", text)}, names), slips


def wrong_answers(
    pool: Pool, assignment: Assignment, folder: Path | None
) -> list[tuple[Trial, set[int]]]:
    if folder:
        return list(from_files(folder, assignment))
    trials = pool.call(survey, assignment, pool.course, False).trials
    return [(trial, set()) for trial in trials if trial.kind == "wrong"]


def cpu_seconds() -> float:
    """Of the worker and its sandbox, with the runs that have ended."""
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def pointer(mark: CellResult, slips: set[int]) -> str:
    lines = [int(number) for number in re.findall(r"\bline (\d+)", mark.message)]
    if not (slips and lines and mark.diagnosis in ("named", "located")):
        return ""
    return "first" if lines[0] in slips else "also" if slips.intersection(lines) else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--answers", type=Path, metavar="FOLDER")
    parser.add_argument("--show", action="store_true", help="print each answer and its diagnosis")
    options = parser.parse_args()
    folders = sorted(options.answers.iterdir()) if options.answers else []
    names = options.assignments or [folder.name for folder in folders if folder.is_dir()]

    course, tallies = Course(Path.cwd()), {"All": Tally(), "Deterministic": Tally()}
    pointers: Counter[str] = Counter()
    with Pool(course.root, required_abi(), workers=1) as pool:
        for name in names:
            assignment, tally = read_source(course, name).assignment, Tally()
            model = model_answers(assignment)
            for trial, slips in wrong_answers(pool, assignment, options.answers):
                work, start = submission_with(assignment, model | trial.changes), cpu_seconds()
                result = pool.grade(Job(assignment, work, Options(only=trial.only)))
                seconds = cpu_seconds() - start
                lost = [m for m in result.marks if m.is_lost and m.kind in ("function", "random")]
                if not lost:
                    if options.answers or result.cause:
                        print(f"{name}, {trial.label}: {result.cause or 'it does not fail'}")
                    continue
                best = min(lost, key=lambda mark: KINDS.index(mark.diagnosis))
                is_certain = any(mark.kind == "function" for mark in lost)
                for one in (tally, tallies["All"], *[tallies["Deterministic"]] * is_certain):
                    one.kinds[best.diagnosis] += 1
                    one.seconds.append(seconds)
                pointers[aim := pointer(best, slips)] += 1
                if options.show or aim == "missed":
                    best.example = ""
                    print(f"\n--- {name}, {trial.label}: {best.diagnosis} {aim} ({seconds:.2f} s)")
                    print(*trial.changes.values(), diagnosis_as_text(best), sep="\n")
            print(tally.row(name), flush=True)
    print(*(tally.row(name) for name, tally in tallies.items()), sep="\n")
    if options.answers:
        print(
            f"The marked line was the first one pointed at {pointers['first']} times, "
            f"a later one {pointers['also']} times, and missed {pointers['missed']} times."
        )


if __name__ == "__main__":
    main()
