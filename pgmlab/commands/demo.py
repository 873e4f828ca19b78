"""The demo."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgmlab.commands.shared import best_confinement, progress_bar, say

if TYPE_CHECKING:
    from pgmlab.course.folder import Course

HEADLINE = ("ex03_em_step", "ex05_forward_backward", "ex10_ising_gibbs", "ex15_double_robustness")
CLASS_SIZE = 30
MARKER = ".pgmlab-demo"
WHO = {"student": "a simulated student", "marker": "a marker", "instructor": "the instructor"}
app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("demo"),
) -> None:
    """Make DIR a course, and take a simulated class through a short term in it.

    Run again on the same folder, it grades what has changed there.
    """
    from pgmlab.commands.summary import summary
    from pgmlab.course.folder import Course
    from pgmlab.demo.classroom import add_accidents, hand_in
    from pgmlab.demo.simulation import simulated_class
    from pgmlab.demo.site import open_site
    from pgmlab.demo.term import mark_and_examine, set_the_scene
    from pgmlab.workflow.give_back import give_back
    from pgmlab.workflow.grade import Settings, grade
    from pgmlab.workflow.init import init

    students = simulated_class(CLASS_SIZE)
    if is_new := not (folder / MARKER).exists():
        say(f"Making a course in {folder}, and simulating a class of {CLASS_SIZE}.")
        course = init(folder, progress=progress_bar)
        hand_in(course, HEADLINE, students)
        set_the_scene(course, HEADLINE, students)
        add_accidents(course, HEADLINE[0], students)
        (folder / MARKER).touch()

    course = Course(folder)
    # Only the simulated students: where nothing confines, no one else's code may run.
    simulated = {student.name for student in students}
    settings = Settings(best_confinement(), includes=simulated.__contains__, progress=progress_bar)
    outcomes = grade(course, HEADLINE, settings)
    say(f"\n{summary(outcomes)}")
    if any(outcome.faults for outcome in outcomes):
        raise typer.Exit(1)
    links = open_site(course, HEADLINE, students[2].name)
    if is_new:
        mark_and_examine(course, HEADLINE, students)
        for name in HEADLINE[1:3]:
            give_back(course, name)
    _write_results(course)

    page = course.feedback(students[2].name, HEADLINE[0]) / f"{HEADLINE[0]}.html"
    say(f"\nOpen a simulated student's feedback:\n  {page}")
    say(f"Open the class report:\n  {course.root / 'report.html'}")
    say(f"Open the marks:\n  {course.root / 'marks.csv'}")
    say(f"Open the final grades:\n  {course.root / 'final.csv'}")
    say(f"Open the copied pair:\n  {course.root / 'similar.html'}")
    mark = shlex.join([str(Path(sys.executable).with_name("pgmlab")), "mark", HEADLINE[0]])
    say(f"Mark the written answers:\n  cd {shlex.quote(str(course.root))} && {mark}")
    serve = shlex.join([str(Path(sys.executable).with_name("pgmlab")), "serve"])
    say(f"\nStart the course site:\n  cd {shlex.quote(str(course.root))} && {serve}")
    for link in links:
        say(f"Then open it as {WHO[link.role]}:\n  {link.link}")


def _write_results(course: "Course") -> None:
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.report.class_report import class_report
    from pgmlab.report.final_grades import final_table, make_up
    from pgmlab.report.spreadsheet import as_csv, marks_as_csv
    from pgmlab.similar.page import rows, similar_page
    from pgmlab.workflow import term
    from pgmlab.workflow.feedback import refresh_feedback
    from pgmlab.workflow.similar import compare

    cards = [card for name in HEADLINE for card in refresh_feedback(course, name)]
    rules, compared = term.required_rules(course), compare(course, HEADLINE[:1])
    with open_gradebook(course) as gradebook:
        grades = term.grades_of(course, gradebook, rules)
    for file, content in {
        "marks.csv": marks_as_csv(cards),
        "final.csv": as_csv(*final_table(grades, list(rules.parts))),
        "report.html": class_report(course, HEADLINE).encode(),
        "similar.html": similar_page(compared).encode(),
    }.items():
        course.write_output(course.root / file, content)
    say("\n".join(["", "One final grade, with simulated marks and exam:", *make_up(grades[2])]))
    for first, second, assignment, evidence in rows(compared)[:1]:
        say(f"\nWorth a look: {first} and {second}, {assignment}: {evidence}.")
