"""What the term's workflows did, in words, for the commands and the site."""

from collections.abc import Iterator, Sequence

from pgmlab.record.final_grades import FinalGrade
from pgmlab.record.paper_marks import TOTAL, Scores
from pgmlab.report.final_grades import falling_behind, reason, spread
from pgmlab.text import counted
from pgmlab.transports.lms.mark_sheet import Fault
from pgmlab.workflow.new_term import NextTerm
from pgmlab.workflow.term import Imported

WIDEST_BAR = 40
FAULTS = {
    Fault.UNKNOWN_STUDENT: "is an unknown student",
    Fault.SEVERAL_STUDENTS: "may be {value}",
    Fault.LISTED_TWICE: "is listed twice, with different marks",
    Fault.NOT_A_MARK: "has '{value}', which is not a mark",
    Fault.OUT_OF_RANGE: "has {value}, which is out of range",
    Fault.WRONG_TOTAL: "has a total of {value}, which is not the sum of the questions",
    Fault.UNFINISHED: "has a total, but no mark under '{value}'",
    Fault.SUMMARY_OR_STUDENT: "may sum up the class. If it is the student, add their name or email",
}


def class_lines(grades: Sequence[FinalGrade]) -> Iterator[str]:
    open_ = [grade for grade in grades if grade.grade is None]
    yield f"{len(grades) - len(open_)} of {counted(len(grades), 'student')} have a final grade."
    if open_:
        yield f"The others' are empty, with the reason. For {open_[0].student}: {reason(open_[0])}."
    if found := spread(grades):
        scale, so_far = grades[0].scale, " so far" if open_ else ""
        yield f"Mean {found.mean:.2f} and median {found.median:.2f}{so_far}, out of {scale:g}:"
        for number, count in enumerate(found.counts):
            bar = "#" * round(count * min(1, WIDEST_BAR / max(found.counts)))
            yield f"  from {scale * number / len(found.counts):>4g}  {count:>4}  {bar}".rstrip()
    if behind := falling_behind(grades):
        yield f"Falling behind ({len(behind)}):"
        yield from (f"  {student}: {sign}" for student, sign in behind.items())


def imported_lines(done: Imported) -> Iterator[str]:
    entered = done.entered
    yield (
        f"{done.name}: {len(entered.new)} new, {len(entered.unchanged)} unchanged, "
        f"{len(entered.replaced)} replaced. Marks were read from: {', '.join(done.sheet.columns)}."
    )
    for student, (old, new) in entered.replaced.items():
        yield f"Replaced: {student} had {_scores(old)}, and now has {_scores(new)}."
    for student, (old, new) in entered.kept.items():
        yield f"Not replaced: {student} keeps {_scores(old)}, though the sheet has {_scores(new)}."
    if entered.kept:
        yield "To take the sheet's marks for those students, import it again with --replace."
    for line, who, fault, value in done.sheet.refused:
        told = FAULTS[fault].format(value=value)
        yield f"Not imported: on line {line}, {who or 'a blank name'} {told}."
    if done.unmarked and done.sheet.marks:
        yield f"No whole mark yet ({len(done.unmarked)}): {', '.join(done.unmarked)}"


def next_term_lines(made: NextTerm) -> Iterator[str]:
    yield f"{made.root} is next term's course, with {counted(made.assignments, 'assignment')}."
    yield f"Its marking inputs are new, and so are the personal problems of {len(made.redrawn)}."
    yield "It has no students, marks or dates. The seed in its course.toml is a secret."
    if made.new_course_id:
        yield f"Its course_id is {made.new_course_id!r}, so that it has an exchange of its own."
    for name, fault in made.faults.items():
        yield f"Correct {name} there before you hand it out: {fault}"
    if not made.faults:
        yield "Every model solution passes under the new seed."


def _scores(scores: Scores) -> str:
    told = {question: "blank" if s is None else f"{s:g}" for question, s in scores.items()}
    return told.get(TOTAL) or ", ".join(f"{score} on {q}" for q, score in told.items())
