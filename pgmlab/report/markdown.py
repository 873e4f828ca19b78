"""Markdown as Jupyter reads it, with mathematics. The HTML is not sanitised yet."""

import html
import re
from collections.abc import Sequence
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, html_inline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar

from pgmlab.report.mathematics import mathml

LONGEST_REFERENCE = 1000  # of a link that is defined once, and can be used any number of times
OTHER_DELIMITERS = re.compile(
    r"\\{1,2}\((?P<round>.{1,500}?)\\{1,2}\)|\\{1,2}\[(?P<square>.{1,500}?)\\{1,2}\]"
    r"|\\begin\{(?P<name>\w+\*?)\}.{1,5000}?\\end\{(?P=name)\}",
    re.DOTALL,
)
TAG = re.compile(r"""<!--|</?(\w+)(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))*\s*/?>""")
TABLE_ROW = re.compile(r"(?m)^\|.*\|[ \t]*$")
_dollar_block = math_block_dollar(allow_labels=False, allow_blank_lines=True)


def unsafe_html(text: str, allows_html: bool) -> str:
    """Raises `ValueError` where the page would be far larger than the text."""
    parser, found = _PARSERS[allows_html], dict[str, Any]()
    tokens = parser.parse(TABLE_ROW.sub(_spell_out_bars, text), found)
    for link in found.get("references", {}).values():
        if len(link["href"]) + len(link["title"]) > LONGEST_REFERENCE:
            raise ValueError("a link is too long")
    return str(parser.renderer.render(tokens, parser.options, found))


def _spell_out_bars(row: re.Match[str]) -> str:
    """In `$p(x|y)$`, the bar must not end the table's cell."""
    return re.sub(
        r"\$[^$\s][^$]*(?<!\s)\$",
        lambda math: math[0].replace(r"\|", r"\Vert ").replace("|", r"\vert "),
        row[0],
    )


def _display_math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only where `$$` both opens a line and closes one. The inline rule takes the others."""
    opening = state.bMarks[start] + state.tShift[start]
    if not state.src.startswith("$$", opening):
        return False
    if state.src.count("$$", state.bMarks[state.line], opening) % 2:
        return False  # it closes a formula that this paragraph opened
    closing = state.src.find("$$", opening + 2)
    if closing < 0 or state.src[closing + 2 : closing + 80].partition("\n")[0].strip():
        return False
    return silent or _dollar_block(state, start, end, silent)


def _other_math(state: StateInline, silent: bool) -> bool:
    if not (found := OTHER_DELIMITERS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline" if found["round"] else "math_inline_double", "math", 0)
        token.content = found["round"] or found["square"] or found[0]
    state.pos = found.end()
    return True


def _real_tag(state: StateInline, silent: bool) -> bool:
    """`a<b and c>d` is no tag, though a browser would read it as one."""
    found = TAG.match(state.src, state.pos, state.pos + 2000)
    is_known = found and (not found[1] or found[1].lower() in {*nh3.ALLOWED_TAGS, "font"})
    return bool(is_known) and html_inline(state, silent)


def _render_math(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    as_typed = f"<code>{html.escape(token.markup + token.content + token.markup)}</code>"
    return mathml(token.content, token.type != "math_inline") or as_typed


def _parser(allows_html: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": allows_html, "maxNesting": 20}).use(amsmath_plugin)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "math_block", _display_math, {"alt": interrupts})
    parser.inline.ruler.before("escape", "math_inline", math_inline_dollar(allow_double=True))
    parser.inline.ruler.before("escape", "other_math", _other_math)
    parser.inline.ruler.at("html_inline", _real_tag)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _render_math)
    return parser


_PARSERS = {allows_html: _parser(allows_html) for allows_html in (True, False)}
