"""The term's pages."""

import io

from pgmlab.record.accounts import Role
from tests.site.course_site import write_assignment


def test_the_instructor_finishes_the_term_and_a_student_sees_only_what_is_returned(site):
    instructor, student = site.person(Role.INSTRUCTOR), site.person()
    secret = write_assignment(site.course, "unpublished_quiz")
    site.configure('title = "Kept"\n')
    rules = f'[final]\nscale = 20\n[final.parts.all]\nassignments = ["june", "{secret}"]\nweight = '

    refused = instructor.post("/staff/term/rules", rules=f"{rules}0")
    assert "final.parts.all.weight" in refused.text and "scale = 20" in refused.text
    instructor.post("/staff/term/rules", rules=f"{rules}1")
    assert "Kept" in (site.course.root / "course.toml").read_text()

    sheet = io.BytesIO(f"id;total\n{student.id};7,5\nnobody;3\n".encode()), "marks.csv"
    told = instructor.post("/staff/term/papers", name="june", maximum="10", file=sheet).text
    assert "1 new" in told and "nobody is an unknown student" in told
    page = student.page("/grade")
    assert "7.5" not in page and "15 of 20" not in page and secret not in page

    instructor.post("/staff/term/papers/return", name="june")
    assert "15 of 20 so far" in student.page("/grade")
    instructor.post("/staff/term/exemptions", student=student.id, assignment=secret)
    assert f"{student.id},15.0,15.0," in instructor.page("/staff/term/final")
    assert secret not in student.page("/grade")
    assert f"is excused from {secret}" in instructor.page("/staff/term")
