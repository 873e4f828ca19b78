"""The exchange as separate accounts use it: stock nbgrader for students, pgmlab for the course."""

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.files import write_folder
from tests.support import EX03, files_of, give_mark
from tests.transports.exchange.server import COURSE_ID


def answer(student, assignment, **answers):
    write_folder(student.home / EX03, files_of(assignment, student.name, **answers))
    student.own(student.home)


def test_each_student_reaches_their_own_work_and_nothing_else(server, pristine_course):
    instructor = server.instructor(pristine_course)
    ada, ben = server.account("ada"), server.account("ben")
    course, folder = Course(instructor.cwd), server.exchange / COURSE_ID
    assignment = read_source(course, EX03).assignment
    assert "No module named pgmlab" in ada.run("pgmlab", check=False).stdout

    instructor.home.chmod(0o755)
    refused = instructor.run("nbgrader", "release_assignment", EX03, check=False)
    assert refused.returncode and "lib/pgmlab/_course" in refused.stdout
    assert not folder.exists()
    instructor.home.chmod(0o700)
    assert "Published" in instructor.run("pgmlab", "release", "ex03", "--publish").stdout

    ada.run("nbgrader", "fetch_assignment", EX03)
    notebook = f"{EX03}/{EX03}.ipynb"
    assert (ada.home / notebook).read_bytes() == (course.root / "release" / notebook).read_bytes()
    answer(ada, assignment)
    ada.run("nbgrader", "submit", EX03)
    (hers,) = server.inbound(ada)
    answer(ben, assignment, blank=True)
    ben.run("nbgrader", "submit", EX03, "--student", ada.name)

    told = instructor.run("pgmlab", "collect", "ex03").stdout
    assert "2 new" in told and f"{ben.name}: Handed in under the name '{ada.name}'" in told
    for student in (ada, ben):
        stored = course.submitted(student.name, EX03) / f"{EX03}.ipynb"
        assert stored.read_bytes() == (student.home / notebook).read_bytes()

    instructor.run("pgmlab", "grade", "--workers", "1")
    for cell in assignment.cells:
        if cell.role == "manual":
            give_mark(course, ada.name, cell.name, cell.points, "For Ada alone.")
            give_mark(course, ben.name, cell.name, 0)
    assert "to 2 students" in instructor.run("nbgrader", "release_feedback", EX03).stdout
    for student in (ada, ben):
        student.run("nbgrader", "fetch_feedback", EX03)
        (page,) = student.home.glob(f"{EX03}/feedback/*/*.html")
        assert page.read_bytes() == (course.feedback(student.name, EX03) / page.name).read_bytes()
        assert ("For Ada alone." in page.read_text()) == (student is ada)

    for statement in [
        f"open('{course.source(EX03)}/{EX03}.ipynb')",
        f"open('{course.root}/gradebook.db')",
        f"os.listdir('{instructor.home}/lib/pgmlab/_course')",
        f"os.listdir('{folder}/inbound')",
        f"os.listdir('{folder}/feedback')",
        f"open('{folder}/feedback/page.html', 'w')",
        f"open('{folder}/outbound/{notebook}', 'a')",
        f"os.rename('{folder}', '{folder}-moved')",
        f"os.rename('{hers}', '{hers}-moved')",
    ]:
        assert ben.is_denied(statement), statement
