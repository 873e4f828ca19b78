"""The whole term: a student's own grade, and the instructor's page for everyone's."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for

from pgmlab.commands.term_text import imported_lines, next_term_lines
from pgmlab.course.final_rules import final_rules
from pgmlab.errors import UserError
from pgmlab.record.accounts import Role
from pgmlab.record.exemptions import all_excuses, withdrawn
from pgmlab.record.final_grades import FinalGrade, State
from pgmlab.record.paper_marks import paper_maxima, paper_scores
from pgmlab.record.returns import returned_to
from pgmlab.record.submission_store import is_usable_id
from pgmlab.report import final_grades as report
from pgmlab.report.spreadsheet import as_csv, as_xlsx
from pgmlab.site import replies
from pgmlab.site.access import allow, me
from pgmlab.site.staff import SENDING_SECONDS, sending_in_words, tell, uploaded
from pgmlab.site.state import site
from pgmlab.text import counted
from pgmlab.workflow import term
from pgmlab.workflow.new_term import new_term
from pgmlab.workflow.release import is_held
from pgmlab.workflow.rule_editing import grading_rules_text, save_grading_rules
from pgmlab.workflow.site_marks import wait_for_marks

HAS_WORK = (State.COUNTS, State.NOT_RETURNED)
pages = Blueprint("term", __name__)
background = ThreadPoolExecutor(1)


@pages.get("/grade")
@allow(Role.STUDENT)
def own_grade() -> str:
    """It shows no mark before its return, and names no assignment before its publication."""
    grade, gradebook = _grade_of(me().id, as_returned=True), site.gradebook
    unnamed = {
        item.name
        for item in (grade.items if grade else [])
        if item.state not in HAS_WORK and not is_held(site.course, gradebook, item.name)
    }
    return render_template("grade.html.j2", grade=grade, unnamed=unnamed, report=report)


@pages.get("/staff/term/students/<student>")
@allow(Role.INSTRUCTOR)
def grade(student: str) -> str:
    return render_template("grade.html.j2", grade=_grade_of(student), unnamed=(), report=report)


@pages.get("/staff/term")
@allow(Role.INSTRUCTOR)
def overview() -> str:
    return _overview(grading_rules_text(site.course))


@pages.get("/staff/term/final")
@allow(Role.INSTRUCTOR)
def download() -> Any:
    rules = term.required_rules(site.course)
    wait_for_marks(site.course, site.course.assignments())
    table = report.final_table(
        term.grades_of(site.course, site.gradebook, rules), list(rules.parts)
    )
    if "xlsx" in request.args:
        return replies.download("final.xlsx", as_xlsx(*table))
    return replies.download("final.csv", as_csv(*table))


@pages.post("/staff/term/rules")
@allow(Role.INSTRUCTOR)
def save_rules() -> Any:
    typed = request.form["rules"].replace("\r\n", "\n")
    try:
        save_grading_rules(site.course, f"{typed}\n")
    except UserError as error:  # what was typed stays on the page
        return _overview(typed, f"Nothing was saved. {error}"), 400
    return _back("The rules are saved.")


@pages.post("/staff/term/exemptions")
@allow(Role.INSTRUCTOR)
def exempt() -> Any:
    student, undo = request.form["student"].strip(), "undo" in request.form
    if name := request.form["assignment"]:
        name, student = term.excuse(site.course, name, student, undo)
        return _back(f"{student} is {'no longer ' if undo else ''}excused from {name}.")
    student = term.withdraw(site.course, student, undo)
    return _back(f"{student} {'is back in' if undo else 'has left'} the course.")


@pages.post("/staff/term/papers")
@allow(Role.INSTRUCTOR, takes_files=True)
def import_marks() -> str:
    maximum, replace = request.form.get("maximum", type=float), "replace" in request.form
    name = request.form["name"]
    done = term.import_marks(site.course, name, uploaded(), maximum, me().id, replace)
    return render_template("imported.html.j2", name=done.name, lines=imported_lines(done))


@pages.post("/staff/term/papers/return")
@allow(Role.INSTRUCTOR)
def return_paper() -> Any:
    if (name := request.form["name"]) not in paper_maxima(site.gradebook):
        abort(400, "There is no such paper.")
    done = term.return_paper(site.course, name, SENDING_SECONDS)
    reached = counted(len(done.ready), "student")
    return _back(f"{reached} can now see their mark on {name}.", *sending_in_words(done))


@pages.post("/staff/term/next")
@allow(Role.INSTRUCTOR)
def next_term() -> Any:
    if not is_usable_id(folder := request.form["folder"].strip()):
        raise UserError("Give the new folder a plain name. It is made beside this course's.")
    if site.next_term is None or site.next_term.done():
        target = site.course.root.parent / folder
        site.next_term = background.submit(new_term, site.course, target, site.grading.landlock)
    return _back()


def _grade_of(student: str, as_returned: bool = False) -> FinalGrade | None:
    rules = final_rules(site.course.root)
    found = rules and term.grades_of(site.course, site.gradebook, rules, [student], as_returned)
    return found[0] if found else None


def _overview(rules_text: str, fault: str = "") -> str:
    gradebook, grades = site.gradebook, []
    try:
        if rules := final_rules(site.course.root):
            grades = term.grades_of(site.course, gradebook, rules)
    except UserError as error:  # the page is where the rules are corrected
        fault = fault or str(error)
    papers = [
        (name, most, len(paper_scores(gradebook, name)), len(returned_to(gradebook, name)))
        for name, most in paper_maxima(gradebook).items()
    ]
    expected = {item.name for grade in grades[:1] for item in grade.items}
    return render_template(
        "term.html.j2",
        grades=grades,
        report=report,
        rules_text=rules_text,
        example=term.EXAMPLE_RULES,
        fault=fault,
        names=sorted(expected.union(term.marked_assignments(site.course))),
        excuses=all_excuses(gradebook),
        withdrawn=sorted(withdrawn(gradebook)),
        papers=papers,
        next_term=_next_term_lines(),
    )


def _next_term_lines() -> list[str]:
    if site.next_term is None:
        return []
    if not site.next_term.done():
        return ["It is being made, which takes some minutes. Load this page again to see."]
    if error := site.next_term.exception():
        return [f"It was not made. {error}"]
    return list(next_term_lines(site.next_term.result()))


def _back(*lines: str) -> Any:
    if lines:
        tell(*lines)
    return redirect(url_for(".overview"), 303)
