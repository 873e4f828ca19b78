"""The feedback page, in a real browser."""

import base64
import io

import pytest
from matplotlib.figure import Figure

from pgmlab.report.markup import markdown_to_html
from tests.notebooks import WRONG_M_STEP
from tests.support import EX03, cell_named, edit_notebook, grade, submit

HOSTILE = [
    "<script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1">',
    "[click](javascript:window.ran=1)",
    "![](http://127.0.0.1:9/seen.png)",
    r"$\text{<script>window.ran = 1</script>}$",
    r"$\href{javascript:window.ran=1}{x}$",
    r'$\style{x" onmouseover="window.ran=1}{x}$',
    "<svg onload='window.ran=1'></svg><iframe srcdoc='<script>parent.ran=1</script>'></iframe>",
    '<a title="$x$">$\\text{"><img src=x onerror="window.ran=1">}$</a>',
    "<math><mtext><table><mglyph><style><img src=x onerror='window.ran=1'>",
]


def png():
    buffer = io.BytesIO()
    Figure((1, 1)).savefig(buffer, format="png")
    return base64.b64encode(buffer.getvalue()).decode()


def test_the_page_stands_alone_and_shows_the_work_but_no_solution(course, browser):
    def add_pictures(cells):
        figure = {"image/png": png(), "text/html": HOSTILE[0]}
        cell_named(cells, "experiment")["outputs"] = [
            {"output_type": "display_data", "data": figure}
        ]
        cell_named(cells, "interpretation")["attachments"] = {"my proof.png": {"image/png": png()}}

    proof = "Since $x_1 < y_1$: ![](attachment:my%20proof.png)"
    noisy = f"{WRONG_M_STEP}\nprint({HOSTILE[0]!r})\nraise ValueError({HOSTILE[1]!r})"
    edit_notebook(
        submit(course, "ada", blank=True, m_step=noisy, interpretation=proof), add_pictures
    )
    grade(course)

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((course.feedback("ada", EX03) / f"{EX03}.html").as_uri())
    text = page.inner_text("body")

    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [100, 100]
    assert page.locator(".yours math").count() == 1 and page.locator("script").count() == 0
    for shown in ("1 / 12 so far", "divided by the number of points", HOSTILE[0], "as saved"):
        assert shown in text
    for secret in ("grader.check", "log_joint", "EM only climbs"):
        assert secret not in page.content()


def test_nothing_in_a_students_markdown_runs_or_is_fetched(browser):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    for text in HOSTILE:
        page.set_content(str(markdown_to_html(text)))
        names = page.evaluate(
            "[...document.querySelectorAll('*')].flatMap(e => e.getAttributeNames())"
        )
        assert not [name for name in names if name.startswith("on") or name in ("href", "src")]
        assert page.evaluate("window.ran") is None
    assert requests == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\frac{1}{$ and more", r"<code>$\frac{1}{$</code>"),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "</mtr><mtr>"),
        (r"$\text{if a<b}$", "a&lt;b"),
        ("$a_i * b_i * c$", "<msub><mi>b</mi><mi>i</mi></msub>"),
        (r"$\def\a{\a\a}\a$", "<code>"),
        ("`$x$`", "<code>$x$</code>"),
    ],
)
def test_tex_is_rendered_or_shown_as_typed(text, expected):
    assert expected in markdown_to_html(text)
