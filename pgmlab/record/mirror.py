"""Copy the scorecards into the gradebook, for Formgrader and the marking page."""

from nbgrader import api
from sqlalchemy import select

from pgmlab.record.extensions import apply_extensions
from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import SUBMISSIONS, SUBMITTED_NOTEBOOKS
from pgmlab.record.scorecard import Scorecard
from pgmlab.record.tables.grading import results
from pgmlab.record.tables.people import members


def mirror_to_nbgrader(gradebook: api.Gradebook, name: str, found: list[Scorecard]) -> None:
    """Timestamps, extensions and penalties; and the flag of work that was just graded."""
    with transaction(gradebook):
        _mirror(gradebook, name, {card.student: card for card in found})


def _mirror(gradebook: api.Gradebook, name: str, found: dict[str, Scorecard]) -> None:
    db = gradebook.db
    if assignment := db.scalar(select(api.Assignment).filter_by(name=name)):
        apply_extensions(gradebook, assignment)
    query = (
        select(SUBMITTED_NOTEBOOKS, SUBMISSIONS.c.student_id, SUBMISSIONS.c.timestamp)
        .add_columns(api.Notebook.name)
        .select_from(SUBMITTED_NOTEBOOKS.join(SUBMISSIONS).join(api.Assignment.__table__))
        .join(api.Notebook, api.Notebook.id == SUBMITTED_NOTEBOOKS.c.notebook_id)
        .where(api.Assignment.name == name)
    )
    for row in db.execute(query).all():
        if row.student_id not in found:
            continue
        card = found[row.student_id].own
        if card.timestamp != row.timestamp:
            update = SUBMISSIONS.update().filter_by(id=row.assignment_id)
            db.execute(update.values(timestamp=card.timestamp))
        # A person may have set the flag, so it is never cleared here.
        is_new = card.record is not None and card.record.is_new
        flagged = bool(row.flagged or (is_new and (card.notes or card.cause)))
        penalty = card.penalties.get(row.name)
        if (flagged, penalty) != (bool(row.flagged), row.late_submission_penalty):
            update = SUBMITTED_NOTEBOOKS.update().filter_by(id=row.id)
            db.execute(update.values(flagged=flagged, late_submission_penalty=penalty))
    new = [student for student, card in found.items() if card.own.record and card.own.record.is_new]
    update = results.update().filter_by(assignment=name).where(results.c.student.in_(new))
    db.execute(update.values(is_new=False))
    aside = [student for student, card in found.items() if not card.is_own_work]
    update = members.update().filter_by(assignment=name).where(members.c.student.in_(found))
    db.execute(update.values(is_set_aside=members.c.student.in_(aside)))
