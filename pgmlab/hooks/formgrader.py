"""Make Formgrader safe to open on students' work, and usable offline.

It escapes nothing, serves students' files and JSON as pages of its own, and takes MathJax from
the network. It has no settings for any of this, so `install` replaces parts of its handlers.
"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, Environment, FileSystemLoader, pass_context
from jinja2.runtime import Context
from markupsafe import escape
from nbconvert.exporters import HTMLExporter
from nbformat import NotebookNode
from nbgrader.server_extensions.formgrader import base, handlers

from pgmlab.hooks import formgrader_saving
from pgmlab.hooks.formgrader_totals import ScorecardAPI
from pgmlab.intake.notebook import BASE64, PICTURES
from pgmlab.report.limited import limited_markdown

NO_NETWORK = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'self'"
NO_SCRIPT = "sandbox allow-downloads; default-src 'none'"
# Its tables would round a score that does not exist to 0.
NO_SCORE = """<script>
roundToPrecision = ((round) => (n, digits) => n === null ? "–" : round(n, digits))(
  window.roundToPrecision);
</script>"""
FROM_STUDENTS = ("student", "first_name", "last_name", "notebook_path", "filename")


@functools.cache
def install() -> None:
    base.BaseHandler.render = _render
    base.BaseHandler.exporter = property(lambda handler: _exporter())
    handlers.SubmissionHandler.content_security_policy = NO_NETWORK
    handlers.SubmissionFilesHandler.content_security_policy = NO_SCRIPT
    handlers.SubmissionFilesHandler.set_extra_headers = _as_download
    base.BaseApiHandler.content_security_policy = NO_SCRIPT
    base.NbGraderAPI = ScorecardAPI
    formgrader_saving.install()


class _Templates(FileSystemLoader):
    def get_source(self, environment: Environment, name: str) -> tuple[str, str, Callable]:
        """In a script, a value must be quoted as JSON and not as HTML."""
        source, path, is_current = super().get_source(environment, name)
        source = re.sub(r'(var \w+ = )"\{\{ (\w+) \}\}"', r"\1{{ \2 | string | tojson }}", source)
        return source, path, is_current


_environment = Environment(loader=_Templates(handlers.template_path), autoescape=True)


def _render(handler: Any, name: str, **values: Any) -> str:
    return (
        _environment.get_template(name).render(values).replace("</head>", f"{NO_SCORE}</head>", 1)
    )


def _as_download(handler: Any, path: str) -> None:
    handler.set_header("Content-Disposition", "attachment")


@pass_context
def _safe_markdown(context: Context, source: str) -> str:
    return str(limited_markdown(source, context.get("cell", {}).get("attachments")))


class _SafeExporter(HTMLExporter):
    def from_notebook_node(  # type: ignore[override]
        self, nb: NotebookNode, resources: dict[str, Any], **options: Any
    ) -> Any:
        for cell in nb.cells:
            _defuse(cell)
        escaped = {key: str(escape(resources[key])) for key in FROM_STUDENTS if resources.get(key)}
        return super().from_notebook_node(nb, {**resources, **escaped}, **options)


def _defuse(cell: NotebookNode) -> None:
    """pgmlab's own output is plain already, but stock nbgrader may have graded this notebook."""
    label = cell.metadata.get("nbgrader", {})
    if "grade_id" in label:
        label["grade_id"] = str(escape(label["grade_id"]))
    cell.metadata = NotebookNode({"nbgrader": label} if label else {})
    if cell.cell_type == "raw":
        cell.cell_type = "markdown"
    for output in cell.get("outputs", []):
        if "data" in output:
            output.metadata = NotebookNode()
            output.data = NotebookNode({k: v for k, v in output.data.items() if _is_plain(k, v)})


def _is_plain(media_type: str, data: Any) -> bool:
    is_picture = media_type in PICTURES and BASE64.fullmatch("".join(data.split()))
    return media_type == "text/plain" or bool(is_picture)


@functools.cache
def _exporter() -> HTMLExporter:
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    head = f"{{% macro mathjax() %}}<script>{script}</script>{{% endmacro %}}"
    return _SafeExporter(
        template_name="formgrade",
        extra_template_basedirs=[handlers.template_path],
        extra_loaders=[DictLoader({"mathjax.html.j2": head})],
        filters={"markdown2html": _safe_markdown},
    )
