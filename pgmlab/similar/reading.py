"""What a student added to an assignment, ready to compare. None of their code is run."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.grading.by_hand import ByHand
from pgmlab.intake.files import SubmittedFiles, read_file, read_folder
from pgmlab.intake.finding import find_notebooks
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.graders import load_criterion
from pgmlab.similar import fingerprints
from pgmlab.similar.fingerprints import Print
from pgmlab.text import identifier_key

LONGEST_COMPARED = 100_000  # characters of one submission, its answer cells first
WORDS_IN_A_STRETCH = 50
IDENTIFIER = "student_id"
PICTURE = re.compile(r"base64,[\w+/=]+")


class Kind(Enum):
    """Of evidence."""

    CODE = auto()
    PROSE = auto()
    CONSTANT = auto()  # an odd number in the code
    WRONG_OUTPUT = auto()
    NUMBERS = auto()  # worked out by hand, for the other's personal problem
    IDENTIFIER = auto()


@dataclass(frozen=True)
class Passage:
    """A cell or a module of the student's."""

    title: str
    text: str
    is_code: bool


@dataclass(frozen=True, eq=False)
class Unit:
    """What is copied as a whole: a function, or a stretch of prose or comments."""

    kind: Kind
    name: str
    passage: int | None
    prints: dict[int, Print]  # by digest


@dataclass(frozen=True)
class TypedNumbers:
    passage: int
    typed: tuple[float, ...]
    right: tuple[float, ...]  # for this student's own problem


@dataclass
class Contents:
    passages: list[Passage] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    identifier: str = ""
    numbers: dict[str, TypedNumbers] = field(default_factory=dict)
    is_cut_short: bool = False


def read_work(assignment: Assignment, source: Path | SubmittedFiles) -> Contents:
    if isinstance(source, Path):
        source = (read_folder if source.is_dir() else read_file)(source, assignment.limits)
    work, room = Contents(), LONGEST_COMPARED
    for passage in _passages(assignment, source):
        if len(passage.text) > room:
            work.is_cut_short = True
        else:
            work.passages.append(passage)
            room -= len(passage.text)
    _read_numbers(assignment, work)
    work.units = units_of(work.passages, set(work.numbers))
    return work


def given_prints(assignment: Assignment) -> set[int]:
    """Of all that every student was handed."""
    passages = [Passage("", cell.released, cell.kind == "code") for cell in assignment.cells]
    for name, content in assignment.files.items():
        if name.endswith((".py", ".md", ".txt")):
            passages.append(Passage("", content.decode(errors="replace"), name.endswith(".py")))
    units = [unit for passage in passages for unit in units_of([passage], set())]
    quoted = (found.digest for p in passages for found in _constants(p.text))
    return {digest for unit in units + units_of(passages, set()) for digest in unit.prints} | {
        *quoted
    }


def units_of(passages: list[Passage], by_hand: set[str]) -> list[Unit]:
    """A cell that holds numbers worked out by hand is judged by those numbers alone."""
    bound = [set(fingerprints.names_bound(p.text)) if p.is_code else set() for p in passages]
    own_names = set().union(*bound)
    units = []
    for index, passage in enumerate(passages):
        title, text = passage.title, passage.text
        read = fingerprints.comment_prints if passage.is_code else fingerprints.prose_prints
        found = [(Kind.PROSE, title, prints) for prints in _stretches(read(text))]
        if passage.is_code and not bound[index] & by_hand:
            functions = fingerprints.code_prints(text, own_names)
            found += [(Kind.CODE, name or title, prints) for name, prints in functions.items()]
            found.append((Kind.CONSTANT, title, _constants(text)))
        units += [
            Unit(kind, name, index, {one.digest: one for one in prints})
            for kind, name, prints in found
            if prints
        ]
    return units


def _stretches(prints: list[Print]) -> list[list[Print]]:
    """A paragraph copied into a long report then stands out from phrases shared by chance."""
    size, count = len(prints), max(1, len(prints) // WORDS_IN_A_STRETCH)
    return [prints[size * n // count : size * (n + 1) // count] for n in range(count)]


def _constants(text: str) -> list[Print]:
    """Numbers with three digits or more that are neither round nor all nines."""
    return [
        Print(fingerprints.digest(f"constant {float(found[0])}"), 1, *found.span())
        for found in re.finditer(r"(?<![\w.])\d{1,9}\.\d{1,12}(?![\w.])", text)
        if len(digits := found[0].replace(".", "").strip("0")) >= 3 and digits.strip("9")
    ]


def _passages(assignment: Assignment, submission: SubmittedFiles) -> Iterator[Passage]:
    found, _ = find_notebooks(assignment, submission)
    cells = [
        cell
        for taken in found.values()
        for cell in rebuild(taken.notebook, taken.cells, taken.matches)[0]
        if cell.is_students
    ]
    for cell in sorted(cells, key=lambda cell: cell.original is None):
        title = cell.original.name if cell.original else "an added cell"
        yield Passage(title, PICTURE.sub("", cell.text), cell.kind == "code")
    for name, content in submission.files.items():
        if name.endswith((".py", ".md", ".tex")) and content not in assignment.files.values():
            text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
            yield Passage(name, text, name.endswith(".py"))


def _read_numbers(assignment: Assignment, work: Contents) -> None:
    assigned = {
        target.id: (index, statement.value)
        for index, passage in enumerate(work.passages)
        if passage.is_code
        for statement in fingerprints.tree_of(passage.text).body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }
    match assigned.get(IDENTIFIER):
        case (_, ast.Constant(str() | int() as identifier)):
            work.identifier = identifier_key(identifier)[:100]
    for criterion in (load_criterion(cell.link) for cell in assignment.cells if cell.link):
        if isinstance(criterion, ByHand) and criterion.answer in assigned:
            index, value = assigned[criterion.answer]
            right = criterion.right(criterion.grader.problem_for(work.identifier))
            work.numbers[criterion.answer] = TypedNumbers(
                index,
                tuple(round(n, criterion.decimals) for n in fingerprints.numbers_in(value)),
                tuple(abs(right).round(criterion.decimals).flat),
            )
