"""Turn the simulated class's work into a short term: dates, a copied pair, marks and an exam."""

import json
import random
from collections.abc import Sequence
from datetime import timedelta

from pgmlab.course.folder import Course
from pgmlab.course.rules import FILE
from pgmlab.course.source import read_source
from pgmlab.demo.simulation import Simulated
from pgmlab.intake.files import TIMESTAMP
from pgmlab.marking.marker import Marker
from pgmlab.record.deadlines import set_due_date
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import utc_now
from pgmlab.record.sheet import Sheet
from pgmlab.report.spreadsheet import as_csv
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow import term

EXAM, EXAM_POINTS = "january", 20
MARKER = "simulated-marker"
LEFT_TO_MARK = 8  # students, in the first assignment
RULES = """[final]
scale = 20
[final.parts.homework]
assignments = {homework}
weight = 40
drop_lowest = 1
[final.parts.exam]
assignments = ["{exam}"]
weight = 60

[late]
percent_per_day = 10
free_days = 1
"""
COPIED = (
    "Think of a hiker in thick fog who only ever walks uphill: she ends on whichever hill she "
    "began beneath, and never learns of the mountain across the valley. Two of our components "
    "began on the left-hand heap and have stayed squabbling over it. I would drop a dozen hikers "
    "at scattered places, and believe the one who reports the greatest altitude."
)


def set_the_scene(course: Course, names: Sequence[str], students: Sequence[Simulated]) -> None:
    """One assignment a week, of which the last is still open. Before grading."""
    (course.root / FILE).write_text(RULES.format(homework=json.dumps(list(names)), exam=EXAM))
    noon = utc_now().replace(hour=12, minute=0, second=0, microsecond=0)
    due = {name: noon + timedelta(weeks=n + 2 - len(names)) for n, name in enumerate(names)}
    due[names[-2]] -= timedelta(days=1)
    with open_gradebook(course) as gradebook:
        for name in names:
            set_due_date(gradebook, name, due[name])
    late = due[names[0]] + timedelta(hours=30)
    (course.submitted(students[2].name, names[0]) / TIMESTAMP).write_text(f"{late} UTC")
    for student in (students[3], students[16]):
        _write_copied_answer(course, names[0], student.name)


def mark_and_examine(course: Course, names: Sequence[str], students: Sequence[Simulated]) -> None:
    """Simulated marks on the written answers and the exam, by each student's ability."""
    rng, ability = random.Random(0), {student.name: student.right for student in students}
    unmarked = {(names[0], student.name) for student in students[-LEFT_TO_MARK - 2 :]}
    with open_gradebook(course) as gradebook:
        for name in names:
            (notebook,) = read_source(course, name).assignment.notebooks
            for cell in (cell for cell in notebook.cells if cell.role in ("manual", "task")):
                marker = Marker(Sheet(gradebook, name, notebook.name, cell), MARKER, "demo")
                for answer in marker.sheet.answers():
                    if answer.cell.is_waiting and (name, answer.student) not in unmarked:
                        score = round(2 * cell.points * ability[answer.student]) / 2
                        marker.set_whole_score(answer.id, answer.revision, score)
    rows = [
        [s, round(EXAM_POINTS * (0.6 * a + rng.uniform(0.1, 0.35)))] for s, a in ability.items()
    ]
    sheet = Upload("simulated exam", as_csv(["student", "total"], rows))
    term.import_marks(course, EXAM, sheet, EXAM_POINTS, MARKER, replace=False)
    term.return_paper(course, EXAM)


def _write_copied_answer(course: Course, name: str, student: str) -> None:
    path = course.submitted(student, name) / f"{name}.ipynb"
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown" and cell["metadata"].get("nbgrader", {}).get("solution"):
            cell["source"] = COPIED
    path.write_text(json.dumps(notebook, indent=1))
