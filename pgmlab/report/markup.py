"""Markdown with TeX, and code, as HTML that needs no script and no network.

The result is safe to show whatever the text, and never much larger than it. Making it can take
long, so a student's text is rendered in a worker: see `limited`.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import nh3
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from pgmlab.report import mathematics
from pgmlab.report.markdown import unsafe_html

LONGEST_FORMATTED = 50_000  # past this, a cell is shown as it was typed
LARGEST_GROWTH = 60  # characters of HTML for one of Markdown: a short formula comes to 40
LARGEST_REPEATS = 100_000  # of the pictures that one cell shows more than once, in characters
LONGEST_CACHED = 5000
PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")

_lexer, _formatter = PythonLexer(), HtmlFormatter(nowrap=True)


def markdown_to_html(text: str, attachments: Mapping[str, Any] | None = None) -> Markup:
    pictures = {
        f"attachment:{unquote(name)}": f"data:{media_type};base64,{''.join(''.join(data).split())}"
        for name, bundle in (attachments or {}).items()
        for media_type, data in bundle.items()
    }

    def attach(picture: re.Match[str]) -> str:
        pictures[name := f"attachment:pasted-{len(pictures)}"] = picture[0]
        return name

    for name in attachments or ():  # Markdown ends an address at a space
        text = text.replace(f"attachment:{name}", f"attachment:{name.replace(' ', '%20')}")
    text = PICTURE.sub(attach, text)
    if pictures or len(text) > LONGEST_CACHED:
        return _render(text, True, pictures)
    return _render_cached(text, True)


def remark_to_html(text: str) -> Markup:
    """For a marker's comment or a verdict's message, in which `<` is never a tag."""
    return _render_cached(text, False)


def code_to_html(source: str) -> Markup:
    if len(source) > LONGEST_FORMATTED:
        return Markup.escape(source)
    return _highlight(source) if len(source) <= LONGEST_CACHED else _highlight.__wrapped__(source)


def as_typed(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(PICTURE.sub("(a picture)", text))


def code_style() -> Markup:
    return Markup("\n".join(_formatter.get_token_style_defs(".code")))


@functools.lru_cache(maxsize=512)
def _highlight(source: str) -> Markup:
    return Markup(highlight(source, _lexer, _formatter))


def _render(text: str, allows_html: bool, pictures: Mapping[str, str] | None = None) -> Markup:
    if len(text) > LONGEST_FORMATTED:
        return as_typed(text)
    try:
        page = unsafe_html(text, allows_html)
    except (ValueError, RecursionError):
        return as_typed(text)
    if len(page) > LARGEST_GROWTH * (len(text) + 100):
        return as_typed(text)
    return Markup(_sanitise(page, pictures or {}))


_render_cached = functools.lru_cache(maxsize=1024)(_render)


def _sanitise(page: str, pictures: Mapping[str, str]) -> str:
    """Pictures are put in here, so that one that is named many times cannot multiply the page."""
    pictures = {name: data for name, data in pictures.items() if PICTURE.fullmatch(data)}
    shown: set[str] = set()
    repeated = 0

    def keep(tag: str, attribute: str, value: str) -> str | None:
        nonlocal repeated
        if attribute == "src":  # any other picture would be fetched, and tell who is reading
            name = unquote(value)
            if name in shown:
                repeated += len(pictures.get(name, ""))
                return pictures.get(name) if repeated <= LARGEST_REPEATS else None
            shown.add(name)
            return pictures.get(name)
        if attribute in ("href", "cite"):
            return value if value.startswith(("https://", "http://", "mailto:")) else None
        return value

    return nh3.clean(
        page,
        tags=nh3.ALLOWED_TAGS | mathematics.TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(mathematics.TAGS, mathematics.ATTRIBUTES),
        attribute_filter=keep,
        url_schemes={"https", "http", "mailto", "attachment"},
    )
