"""Commands for whoever writes an assignment, or studies alone."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import (
    Assignments,
    Workers,
    best_confinement,
    current_course,
    progress_bar,
    say,
)

app = typer.Typer()


@app.command()
def check(
    notebook: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The .ipynb file.")],
    assignment: Annotated[
        str | None, typer.Option(help="By default, the one that the notebook comes from.")
    ] = None,
) -> None:
    """Grade one notebook and print its feedback. Nothing is recorded.

    Outside a course folder, it is graded against the course that comes with pgmlab.
    """
    from pgmlab.course.location import bundled_course, course_root
    from pgmlab.judge.pool import Pool

    root = course_root() or course_root(notebook.parent) or bundled_course()
    with Pool(root, best_confinement(), workers=1) as pool:
        pool.start()  # while nbgrader is imported
        from pgmlab.report.plain_text import result_as_text
        from pgmlab.workflow.check import check_notebook

        name, result = check_notebook(root, notebook, assignment, pool)
    say(result_as_text(name, result))
    raise typer.Exit(1 if result.cause else 0)


@app.command()
def audit(
    assignments: Assignments = None,
    mutants: Annotated[bool, typer.Option(help="Also grade mutants of the model solution.")] = True,
    seeds: Annotated[
        int, typer.Option(min=1, help="Try right answers on random criteria under N seeds.")
    ] = 1,
    slow: Annotated[
        bool, typer.Option("--slow", help="Also grade mutants of the other right answers.")
    ] = False,
    self_checks: Annotated[
        bool, typer.Option("--self-checks", help="Count the wrong functions that they notice.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Measure the tests: right answers must pass, and mistakes and mutants must fail.

    Exits with 1 if there is a fault.
    """
    from pgmlab.audit import running
    from pgmlab.commands.audit_text import audit_text
    from pgmlab.judge.pool import Pool
    from pgmlab.workflow.practice import grader_process, with_fresh_practice

    course = current_course()
    with grader_process(course) as process:
        names = course.assignments(assignments)
        chosen = [with_fresh_practice(course, name, process).assignment for name in names]
    with Pool(course.root, best_confinement(), workers) as pool:
        audits = [
            running.audit(one, course.root, pool, mutants, seeds, progress_bar, slow, self_checks)
            for one in chosen
        ]
    say(audit_text(audits))
    raise typer.Exit(any(found.fault_count for found in audits))


@app.command()
def problems(
    assignment: Annotated[str, typer.Argument(help="The assignment whose table is rewritten.")],
    rows: Annotated[int, typer.Option(min=1, help="How many problems.")] = 300,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed draws the same table again.")
    ] = None,
) -> None:
    """Draw the table of personal problems again.

    Whoever already holds the assignment is still marked on the numbers that they received.
    """
    from pgmlab.judge.pool import Pool
    from pgmlab.sandbox.confinement import UNCONFINED
    from pgmlab.workflow.problems import write_table

    course = current_course()
    (name,) = course.assignments([assignment])
    with Pool(course.root, landlock=UNCONFINED, workers=1) as pool:  # no notebook is run
        path = pool.call(write_table, name, course.source_notebooks(name), rows, seed)
    say(f"Wrote {rows} vetted problems into {path.relative_to(course.root)}.")
    say(f"Run `pgmlab release {name}` to put them in the students' notebook.")
