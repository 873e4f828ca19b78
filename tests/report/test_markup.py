"""Markdown and mathematics as HTML."""

import pytest

from pgmlab.report.limited import limited_code, limited_markdown
from pgmlab.report.markup import code_to_html, markdown_to_html, remark_to_html
from pgmlab.report.pages import _environment

PICTURE = "data:image/png;base64," + "A" * 200_000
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
        ("text\n$$\na\n- b\n$$", "<mo>−</mo><mi>b</mi>"),
        ("$$\na\n$$.\nand\n$$\nb\n$$", "</math>.\nand"),
        ("| a |\n|---|\n| $p(x|y)$ |", "<mi>y</mi>"),
        (r"\\(x^2\\) costs \$5 or \$6", "</math> costs $5 or $6"),
        (r"$$\arg\max_x$$", ">arg</mo><munder>"),
        (r"$\mathbb R \boldsymbol\mu$", "𝝁"),
        ("since a<b and c>d, <b>so</b>", "since a&lt;b and c&gt;d, <b>so</b>"),
        ("`$x$`", "<code>$x$</code>"),
    ],
)
def test_tex_is_rendered_or_shown_as_typed(text, expected):
    assert expected in markdown_to_html(text)


def test_a_remark_holds_no_tag():
    assert remark_to_html("if a<b>c and $x$").startswith("<p>if a&lt;b&gt;c and <math")


@pytest.mark.parametrize(
    "text",
    [
        "![][p] " * 500 + f"\n\n[p]: {PICTURE}",
        '<img src="attachment:p.png"> ![](attachment:p.png)' * 200,
        "[a][p] " * 500 + "\n\n[p]: https://example.org/" + "a" * 20_000,
        "[a][p] " * 500 + f"\n\n[p]: https://example.org/ '{'a' * 20_000}'",
    ],
    ids=["pasted picture", "attached picture", "address", "title"],
)
def test_what_is_named_many_times_does_not_multiply_the_page(text):
    page = markdown_to_html(text, {"p.png": {"image/png": PICTURE.partition(",")[2]}})
    assert len(page) < 300_000
    assert page.count(PICTURE) == ("![" in text)


def test_a_worker_renders_the_same():
    assert limited_markdown("*a* $x$") == markdown_to_html("*a* $x$")
    assert limited_code("x = '<'") == code_to_html("x = '<'")


def test_brackets_stretch_and_a_cancelled_term_is_struck(browser):
    text = r"$$\begin{pmatrix}a\\b\\c\end{pmatrix} \begin{cases}a\\b\\c\end{cases} \cancel{x}$$"
    template = '{% extends "page.html.j2" %}{% block body %}{{ text | markdown }}{% endblock %}'
    page = browser.new_page()
    page.set_content(_environment.from_string(template).render(text=text))
    assert page.evaluate("document.fonts.load('1em \"pgmlab math\"').then(f => f.length)") == 1
    height = page.locator("mtable").first.bounding_box()["height"]
    assert [mo.bounding_box()["height"] > 0.9 * height for mo in page.locator("mo").all()] == [
        True
    ] * 3
    assert "gradient" in page.locator("menclose").evaluate("e => getComputedStyle(e).background")
