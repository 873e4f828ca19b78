"""`markup` for a server: a student's text is rendered in a worker process, under the limits."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from pgmlab.judge.limited import OverLimit
from pgmlab.judge.pool import Pool
from pgmlab.limits import Limits
from pgmlab.report import markup

LIMITS = Limits(cell_seconds=10, memory_mb=1024)
WORKERS = 2  # so that one heavy answer does not hold up the other markers
NO_COURSE = Path(__file__).parent  # rendering needs no grader


def limited_markdown(text: str, attachments: Mapping[str, Any] | None = None) -> Markup:
    if attachments or len(text) > markup.LONGEST_CACHED:
        page = _run(markup.markdown_to_html, text, attachments)
    else:
        page = _run_cached(markup.markdown_to_html, text)
    return markup.as_typed(text) if page is None else page


def limited_code(source: str) -> Markup:
    run = _run if len(source) > markup.LONGEST_CACHED else _run_cached
    return run(markup.code_to_html, source) or Markup.escape(source)


def _run(render: Callable[..., Markup], *arguments: Any) -> Markup | None:
    try:
        return _pool().run(LIMITS, render, *arguments)
    except OverLimit:
        return None


_run_cached = functools.lru_cache(maxsize=1024)(_run)


@functools.cache
def _pool() -> Pool:
    """It runs none of the students' code, and lasts as long as this process."""
    return Pool(NO_COURSE, None, WORKERS)
