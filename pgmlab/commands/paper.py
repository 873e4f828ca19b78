"""The command that prints an exam."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import current_course, say

app = typer.Typer()


@app.command()
def paper(
    assignment: Annotated[str, typer.Argument(help="The assignment to print, such as `exam`.")],
    out: Annotated[
        Path,
        typer.Option(file_okay=False, metavar="DIR", help="Gets papers/, keys/ and marks.csv."),
    ],
    versions: Annotated[int, typer.Option(min=1, help="How many different papers.")] = 1,
    seed: Annotated[
        int, typer.Option(min=0, help="Another seed gives other numbers. Change it each sitting.")
    ] = 0,
) -> None:
    """Write printable versions of an exam, each with a separate key and marking scheme.

    Each version has its own numbers, and takes its questions from the exam's bank if it has one.
    Open the files in a browser, and print them on A4.
    """
    from pgmlab.course.source import read_source
    from pgmlab.errors import UserError
    from pgmlab.files import write_atomically
    from pgmlab.judge.pool import Pool
    from pgmlab.report.paper import printed_versions
    from pgmlab.report.paper_bank import read_bank
    from pgmlab.sandbox.confinement import UNCONFINED
    from pgmlab.text import counted
    from pgmlab.workflow.term import blank_sheet

    course = current_course()
    (name,) = course.assignments([assignment])
    for handed_out in (course.release(name).parent, course.source(name).parent):
        if out.resolve().is_relative_to(handed_out.resolve()):
            raise UserError(
                f"In {handed_out}, the keys could reach students. Choose another --out."
            )
    source = read_source(course, name)
    bank = read_bank(course.root / "graders" / name / "bank")
    with Pool(course.root, landlock=UNCONFINED, workers=1) as pool:  # no notebook is run
        files = pool.call(printed_versions, source.assignment, bank, versions, seed)
    for path, content in files.items():
        if (out / path).exists() and (out / path).read_bytes() != content:
            raise UserError(
                f"{out / path} exists and is different. It may belong to an exam that was sat, "
                "so nothing was written. Choose another --out, or delete that folder."
            )
    for path, content in files.items():
        write_atomically(out / path, content)
    say(f"Wrote {counted(versions, 'version')} to {out / 'papers'}, with keys in {out / 'keys'}.")
    sheet = out / "marks.csv"
    if not sheet.exists():  # or it may have been filled in
        course.write_output(sheet, blank_sheet(course, source.assignment))
    command = f"pgmlab import-marks NAME {sheet} --max {source.assignment.max_score:g}"
    say(f"Fill in the marks, one column for each box, and then run: {command}")
