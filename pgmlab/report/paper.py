"""An assignment as printable exam papers, each with its own numbers and its own key.

The notebook's tags choose what is printed. Its graders and rubrics make the keys. Where it has a
bank, a variant from there takes the place of each question and its key.
"""

import inspect
import json
import math
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import jinja2
import numpy as np

from pgmlab.assignment import Assignment, Cell
from pgmlab.course.seed import derived
from pgmlab.errors import CourseError, UserError
from pgmlab.grading import Grader
from pgmlab.grading.by_hand import ByHand
from pgmlab.grading.criterion import Mistake, paragraphs
from pgmlab.grading.functions import Property, SameAsReference
from pgmlab.grading.problems import Problem, table_text, with_arrays
from pgmlab.grading.selections import Ordering, PersonalChoice, Selection
from pgmlab.judge.grader_errors import as_course_faults
from pgmlab.judge.graders import load_criterion, load_grader
from pgmlab.report.markup import markdown_to_html
from pgmlab.report.paper_bank import Bank, Variant

TEXT_TAG = "paper"
NUMBERS_TAG = "paper-numbers"
ON_PAPER = "On paper:"
SOLUTION_MARKER = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")
POINTS = re.compile(r"\{\{points((?: [\w-]+)*)\}\}")
MOST_FAILED_DRAWS = 2000  # in a row
# The heights of answer boxes, in millimetres.
LETTERS_MM, FORMULA_MM, PER_POINT_MM, TALLEST_MM = 12, 32, 42, 200


@dataclass(frozen=True)
class Scheme:
    """How one answer is marked. Its text is Markdown."""

    answer: str
    rule: str = ""
    rubric: list[tuple[float, str]] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Box:
    number: int
    cell: Cell
    height_mm: float
    scheme: Scheme

    @property
    def points(self) -> float:
        return self.cell.points


@dataclass
class Part:
    """A question, with the boxes that answer it. It is kept on one page where it fits."""

    statement: list[Cell] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)


@as_course_faults()
def printed_versions(
    assignment: Assignment, bank: Bank, versions: int, seed: int
) -> dict[str, bytes]:
    """Each paper and each key, by its path. Runs in a worker, where the graders are loaded."""
    if not any(_is_printed(cell) for cell in assignment.cells):
        raise UserError(
            f"No cell of {assignment.name} is tagged `{TEXT_TAG}`, so there is nothing to print. "
            "Tag the Markdown cells that hold the questions."
        )
    settings = assignment.notebooks[0].metadata.get("pgmlab", {}).get("paper", {})
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pgmlab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"markdown": markdown_to_html, "points": _points}
    files = {}
    for version, problem in enumerate(personal_problems(assignment, bank, versions, seed), 1):
        parts, variants = (
            _parts(assignment, with_arrays(problem)),
            bank.variants(seed + version - 1),
        )
        for variant in variants:
            _put_in(variant, parts)
        labels = settings.get("fields", {})
        page = {
            "title": settings.get("title", assignment.name),
            "instructions": settings.get("instructions", ""),
            "version": f"{version} (seed {seed})" if seed else str(version),
            "total": assignment.max_score,
            "numbers": {labels.get(name, name): _shown(value) for name, value in problem.items()},
            "numbers_tag": NUMBERS_TAG,
            "parts": parts,
            "variants": [variant.name for variant in variants],
        }
        stem = f"{assignment.name}-{version:02}"
        for path, template in [
            (f"papers/{stem}.html", "paper.html.j2"),
            (f"keys/{stem}-key.html", "paper_key.html.j2"),
        ]:
            files[path] = templates.get_template(template).render(page).encode()
    return files


def personal_problems(assignment: Assignment, bank: Bank, count: int, seed: int) -> list[Problem]:
    """All different, and none from the notebook's table, which every student has."""
    graders = [load_grader(cell.link.module) for cell in assignment.cells if cell.link]
    grader = next((grader for grader in graders if grader.draw_problem), None)
    if grader is None:
        if count > (most := bank.different_papers):
            alike = "would all be the same" if most == 1 else f"repeat after the first {most}"
            raise UserError(
                f"{assignment.name} has no personal numbers, so its versions {alike}. "
                f"Ask for `--versions {most}`."
            )
        return [{}] * count
    if not any(NUMBERS_TAG in _tags(cell) for cell in assignment.cells):
        raise CourseError(
            f"Tag the cell of {assignment.name} that shows the personal numbers `{NUMBERS_TAG}`."
        )
    of_the_course = derived(grader.secret, "paper") if grader.secret else zlib.crc32(b"paper")
    rng = np.random.default_rng([seed, of_the_course])
    problems = [problem for _, problem in zip(range(count), _unseen(grader, rng), strict=False)]
    if len(problems) < count:
        raise UserError(
            f"Only {len(problems)} new problems could be drawn for {assignment.name}. "
            "Ask for fewer versions, or let its grader draw from a wider range."
        )
    return problems


def _unseen(grader: Grader, rng: np.random.Generator) -> Iterator[Problem]:
    assert grader.draw_problem
    seen = list(grader.table)
    failed = 0
    while failed < MOST_FAILED_DRAWS:
        problem = dict(zip(*json.loads(table_text([grader.draw_problem(rng)])), strict=True))
        failed += 1
        if problem not in seen and not grader.flaws(problem):
            seen.append(problem)
            failed = 0
            yield problem


def _parts(assignment: Assignment, problem: Problem) -> list[Part]:
    parts = [Part()]
    number = 0
    is_asked = False  # whether a printed question stands before the present answer cell
    for cell in assignment.cells:
        if _is_printed(cell):
            if parts[-1].boxes:
                parts.append(Part())
            parts[-1].statement.append(cell)
            is_asked = True
        elif cell.is_slot and parts[-1].boxes:
            is_asked = False
        if cell.points:
            if not is_asked:
                raise CourseError(
                    f"'{cell.name}' carries points, and its question would not be printed. "
                    f"Tag a Markdown cell above its answer `{TEXT_TAG}`."
                )
            number += 1
            parts[-1].boxes.append(Box(number, cell, *_marking(cell, problem)))
    return parts


def _put_in(variant: Variant, parts: list[Part]) -> None:
    """The boxes and their points stay the notebook's, so one sheet of marks suits every version."""
    points = {box.cell.name: box.points for part in parts for box in part.boxes}
    texts = {c.name for part in parts for c in part.statement if NUMBERS_TAG not in _tags(c)}
    if unknown := sorted(variant.texts.keys() - points.keys() - texts):
        raise CourseError(
            f"The variant {variant.name} replaces '{unknown[0]}', which is neither a text "
            f"tagged `{TEXT_TAG}` nor a cell with points."
        )

    def counted(found: re.Match[str]) -> str:
        if not (names := found[1].split()) or not points.keys() >= set(names):
            raise CourseError(f"In {variant.name}, {found[0]} must name cells that carry points.")
        return _points(sum(points[name] for name in names))

    for part in parts:
        is_reworded = any(cell.name in variant.texts for cell in part.statement)
        part.statement = [
            replace(cell, released=POINTS.sub(counted, variant.texts[cell.name]))
            if cell.name in variant.texts
            else cell
            for cell in part.statement
        ]
        part.boxes = [_keyed(box, variant, is_reworded) for box in part.boxes]


def _keyed(box: Box, variant: Variant, is_reworded: bool) -> Box:
    """A question and its key change together, but a number's key is always worked out."""
    cell, key = box.cell, variant.texts.get(box.cell.name)
    is_number = cell.link is not None and isinstance(load_criterion(cell.link), ByHand)
    if (key is not None) != (is_reworded and not is_number):
        raise CourseError(
            f"The variant {variant.name} must replace both the key '{cell.name}' and the question "
            "above it, or neither. The key of a number by hand cannot be replaced."
        )
    if key is None:
        return box
    written = replace(cell, source=key)
    if written.rubric and not math.isclose(sum(item[0] for item in written.rubric), cell.points):
        raise CourseError(
            f"In {variant.name}, the rubric of '{cell.name}' must add up to {_points(cell.points)}."
        )
    rule = "All or nothing." if cell.role == "test" and not written.rubric else ""
    return replace(box, scheme=Scheme(written.model_answer, rule, written.rubric))


def _marking(cell: Cell, problem: Problem) -> tuple[float, Scheme]:
    """The room that an answer needs, and how it is marked."""
    room = min(PER_POINT_MM * max(cell.points, 0.5), TALLEST_MM)
    if cell.role != "test":
        return room, _written(cell)
    match load_criterion(cell.link) if cell.link else None:
        case ByHand() as criterion:
            return room, _by_hand(criterion, problem)
        case Selection() as criterion:
            return LETTERS_MM, _letters(criterion)
        case SameAsReference() | Property() as criterion:
            return FORMULA_MM, _formula(criterion)
        case PersonalChoice():
            raise CourseError(f"'{cell.name}' has options in a personal order: it is not printed.")
    raise CourseError(f"'{cell.name}' is a test that names no criterion, so it has no key.")


def _written(cell: Cell) -> Scheme:
    answer = SOLUTION_MARKER.sub("", cell.model_answer)
    return Scheme(f"```\n{answer}\n```" if cell.kind == "code" else answer, rubric=cell.rubric)


def _by_hand(criterion: ByHand, problem: Problem) -> Scheme:
    def value(mistake: Mistake | None = None) -> str:
        exact = criterion.right(problem, mistake.function if mistake else None)
        return _shown(exact.round(criterion.decimals).tolist())

    close = criterion.close
    margins = [f"{100 * close.rtol:g}%"] if close.rtol else []
    margins += [_number(close.atol)] if criterion.decimals or close.atol > 1e-9 else []
    rule = "All or nothing" + (f", within {' plus '.join(margins)}." if margins else ".")
    if criterion.earlier.keys() & inspect.signature(criterion.formula).parameters.keys():
        rule += " Give the points too if it follows correctly from the student's earlier answers."
    mistakes = [f"{value(m)}: {paragraphs(m.function)[0]}" for m in criterion.mistakes]
    return Scheme(f"{criterion.title} {value()}", rule, mistakes=mistakes)


def _letters(criterion: Selection) -> Scheme:
    letters, rule = sorted(criterion.right), "All or nothing: these letters, in any order."
    if isinstance(criterion, Ordering):
        import networkx as nx

        letters = list(nx.lexicographical_topological_sort(criterion.graph))
        links = [f"{a} before {b}" for a in letters for b in criterion.graph.successors(a)]
        rule = "All or nothing: these letters, once each, in any order"
        rule += f" that has {', '.join(links)}." if links else "."
    mistakes = [f"**{letter}** is wrong. {why}" for letter, why in sorted(criterion.wrong.items())]
    return Scheme(f"**{', '.join(letters)}**", rule, mistakes=mistakes)


def _formula(criterion: SameAsReference | Property) -> Scheme:
    """Nobody runs a function on paper, so its criterion says what to write instead."""
    declared = criterion.draw if isinstance(criterion, SameAsReference) else criterion.check
    answer = paragraphs(declared)[1].partition(ON_PAPER)[2].strip()
    if not answer:
        raise CourseError(
            f"The criterion '{criterion.name}' runs a function, so it has no key. End its "
            f'docstring with a paragraph "{ON_PAPER} ..." that gives the right answer.'
        )
    mistakes = [paragraphs(mistake.function)[0] for mistake in criterion.function.mistakes]
    return Scheme(answer[0].upper() + answer[1:], "All or nothing.", mistakes=mistakes)


def _shown(value: Any) -> str:
    """Plain data as Markdown: a list of numbers as a tuple, and a list of those as a matrix."""
    array = with_arrays({"value": value})["value"]
    if isinstance(array, np.ndarray) and array.ndim == 1:
        return "$(" + r",\; ".join(map(_number, array)) + ")$"
    if isinstance(array, np.ndarray) and array.ndim == 2:
        rows = r" \\ ".join(" & ".join(map(_number, row)) for row in array)
        return rf"$\begin{{pmatrix}} {rows} \end{{pmatrix}}$"
    if isinstance(value, list):
        return f"({', '.join(map(_shown, value))})"
    return f"${_number(value)}$" if isinstance(value, int | float) else str(value)


def _number(value: float) -> str:
    return np.format_float_positional(float(value) + 0.0, precision=12, trim="-")  # never -0


def _points(points: float) -> str:
    return f"{points:g} point{'' if points == 1 else 's'}"


def _tags(cell: Cell) -> list[str]:
    return cell.metadata.get("tags", [])


def _is_printed(cell: Cell) -> bool:
    is_text = cell.kind == "markdown" and not cell.is_slot and TEXT_TAG in _tags(cell)
    return is_text or NUMBERS_TAG in _tags(cell)
