"""Print how many disguised copies are found, how many honest pairs are listed, and the time."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterable, Sequence

from benchmarks.classes import scratch
from benchmarks.copying.disguise import disguised_code, disguised_prose
from benchmarks.copying.honest import PROSE, Answers, composed_functions, dealt_answers
from benchmarks.tables import hardware
from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.course.location import bundled_course
from pgmlab.course.source import read_source
from pgmlab.files import write_folder
from pgmlab.grading.by_hand import ByHand
from pgmlab.judge.graders import load_criterion, use_course
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.similar.pairs import Author, Origin, Pair, similar_pairs
from pgmlab.similar.reading import given_prints, read_work
from pgmlab.text import table
from pgmlab.workflow.init import init
from pgmlab.workflow.similar import MODEL, compare

EX03 = "ex03_em_step"
CLASS, COPIES, LARGE = 200, 10, 2000


def author(assignment: Assignment, name: str, answers: Answers) -> Author:
    origin = Origin.MODEL_SOLUTION if name == MODEL else Origin.CLASS
    return Author(name, name, read_work(assignment, submission_with(assignment, answers)), origin)


def named(pairs: Iterable[Pair]) -> set[frozenset[str]]:
    return {frozenset([pair.first.name, pair.second.name]) for pair in pairs}


def dealt(course: Course, names: Sequence[str], seed: int) -> Counter[str]:
    """A small class for each assignment. Each student's code, alone, is copied in turn."""
    count: Counter[str] = Counter()
    for name in names:
        rng, assignment = random.Random(f"{name} {seed}"), read_source(course, name).assignment
        students = dealt_answers(assignment, course.root / "graders" / name / "answers.py", rng)
        honest = [author(assignment, str(n), answers) for n, answers in enumerate(students)]
        honest.append(author(assignment, MODEL, model_answers(assignment)))
        given = given_prints(assignment)
        count.update(students=len(students), false=len(similar_pairs(honest, given)))
        for n, answers in enumerate(students):
            copy = {slot: disguised_code(text, rng) for slot, text in answers.items()}
            pairs = similar_pairs([*honest, author(assignment, "copy", copy)], given)
            count.update(copies=1, found=frozenset([str(n), "copy"]) in named(pairs))
    return count


def ex03_answers(assignment: Assignment, name: str, prose: str, rng: random.Random) -> Answers:
    criteria = [load_criterion(cell.link) for cell in assignment.cells if cell.link]
    by_hand = [
        f"{c.answer} = {c.right(c.grader.problem_for(name)).round(c.decimals).tolist()}"
        for c in criteria
        if isinstance(c, ByHand)
    ]
    texts = composed_functions(rng) | {"student_id": f"student_id = {name!r}"}
    texts |= {"by_hand": "\n".join(by_hand)} | ({"interpretation": prose} if prose else {})
    return {(EX03, cell): text for cell, text in texts.items()}


def composed(assignment: Assignment, seed: int, with_prose: bool) -> Counter[str]:
    """A full class on the shortest exercise. The copiers work out their own personal numbers."""
    rng = random.Random(seed)
    prose = PROSE + [""] * (CLASS - len(PROSE))
    students = {f"s{n}": ex03_answers(assignment, f"s{n}", prose[n], rng) for n in range(CLASS)}
    copied = set()
    for source in rng.sample(list(students)[: len(PROSE)], COPIES):
        copy = students[f"copy-{source}"] = ex03_answers(assignment, f"copy-{source}", "", rng)
        copied.add(frozenset([source, f"copy-{source}"]))
        for slot, text in students[source].items():
            if slot[1] in ("responsibilities", "m_step"):
                copy[slot] = disguised_code(text, rng)
            elif slot[1] == "interpretation" and with_prose:
                copy[slot] = disguised_prose(text, rng)
    students[MODEL] = model_answers(assignment)
    authors = [author(assignment, name, answers) for name, answers in students.items()]
    listed = named(similar_pairs(authors, given_prints(assignment)))
    false = len(listed - copied)
    return Counter(students=CLASS + COPIES, false=false, copies=COPIES, found=len(listed & copied))


def accuracy(course: Course, seeds: range) -> None:
    names, ex03 = course.assignments(), read_source(course, EX03).assignment
    runs = {
        "dealt, code only: assignments tuned on": [dealt(course, names[::2], seeds[0])],
        "dealt, code only: the other assignments": [dealt(course, names[1::2], seeds[0])],
        "composed, code and prose": [composed(ex03, seed, True) for seed in seeds],
        "composed, code only": [composed(ex03, seed, False) for seed in seeds],
    }
    totals = {title: sum(counts, Counter()) for title, counts in runs.items()}
    rows = [
        [title, c["students"], f"{c['found']} of {c['copies']}", c["false"]]
        for title, c in totals.items()
    ]
    print(table(["classes", "students", "copies found", "false pairs"], rows))


def speed(size: int) -> None:
    words, rng = " ".join(PROSE).split(), random.Random(0)
    with scratch() as folder:
        course = init(folder / "course", [EX03])
        assignment = read_source(course, EX03).assignment
        for name in (f"s{n}" for n in range(size)):
            answers = ex03_answers(assignment, name, " ".join(rng.choices(words, k=100)), rng)
            write_folder(course.submitted(name, EX03), submission_with(assignment, answers).files)
        start = time.perf_counter()
        (found,) = compare(course, [EX03])
        seconds = time.perf_counter() - start
    print(f"{found.compared} submissions of {EX03}: {seconds:.1f} s, {len(found.pairs)} pairs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.copying", description=__doc__)
    parser.add_argument("part", nargs="?", choices=["accuracy", "speed"], help="by default, both")
    parser.add_argument("--seed", type=int, default=200, help="the first of five")
    parser.add_argument("--students", type=int, default=LARGE, help="for speed")
    options = parser.parse_args()
    use_course(bundled_course())
    print(hardware())
    if options.part != "speed":
        accuracy(Course(bundled_course()), range(options.seed, options.seed + 5))
    if options.part != "accuracy":
        speed(options.students)
