"""The demo."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import best_confinement, progress_bar, say

HEADLINE = ("ex03_em_step", "ex05_forward_backward", "ex10_ising_gibbs", "ex15_double_robustness")
CLASS_SIZE = 30
MARKER = ".pgmlab-demo"
WHO = {"student": "a simulated student", "marker": "a marker", "instructor": "the instructor"}
app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("demo"),
) -> None:
    """Make DIR a course, and grade a simulated class in it on four assignments.

    Run again on the same folder, it grades what has changed there.
    """
    from pgmlab.commands.summary import summary
    from pgmlab.course.folder import Course
    from pgmlab.demo.classroom import add_accidents, hand_in
    from pgmlab.demo.simulation import simulated_class
    from pgmlab.demo.site import open_site
    from pgmlab.report.class_report import class_report
    from pgmlab.report.spreadsheet import marks_as_csv
    from pgmlab.workflow.grade import Settings, grade
    from pgmlab.workflow.init import init

    students = simulated_class(CLASS_SIZE)
    if not (folder / MARKER).exists():
        say(f"Making a course in {folder}, and simulating a class of {CLASS_SIZE}.")
        course = init(folder, progress=progress_bar)
        hand_in(course, HEADLINE, students)
        add_accidents(course, HEADLINE[0], students)
        (folder / MARKER).touch()

    course = Course(folder)
    # Only the simulated students: where nothing confines, no one else's code may run.
    simulated = {student.name for student in students}
    settings = Settings(best_confinement(), includes=simulated.__contains__, progress=progress_bar)
    outcomes = grade(course, HEADLINE, settings)
    say(f"\n{summary(outcomes)}")
    cards = [card for outcome in outcomes for card in outcome.scorecards]
    course.write_output(folder / "marks.csv", marks_as_csv(cards))

    report = course.root / "report.html"
    report.write_text(class_report(course, HEADLINE), encoding="utf-8")

    page = course.feedback(students[2].name, HEADLINE[0]) / f"{HEADLINE[0]}.html"
    say(f"\nOpen a simulated student's feedback:\n  {page}")
    say(f"Open the class report:\n  {report}")
    say(f"Open the marks:\n  {course.root / 'marks.csv'}")
    mark = shlex.join([str(Path(sys.executable).with_name("pgmlab")), "mark", HEADLINE[0]])
    say(f"Mark the written answers:\n  cd {shlex.quote(str(course.root))} && {mark}")
    serve = shlex.join([str(Path(sys.executable).with_name("pgmlab")), "serve"])
    say(f"\nStart the course site:\n  cd {shlex.quote(str(course.root))} && {serve}")
    for link in open_site(course, HEADLINE, students[2].name):
        say(f"Then open it as {WHO[link.role]}:\n  {link.link}")
    raise typer.Exit(any(outcome.faults for outcome in outcomes))
