"""The HTML templates. Every value is escaped unless `markup` made it."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pgmlab.report.markup import code_style, code_to_html, markdown_to_html, remark_to_html
from pgmlab.report.verdicts import VERDICTS

_environment = Environment(
    loader=PackageLoader("pgmlab.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "markdown": markdown_to_html,
    "remark": remark_to_html,
    "code": code_to_html,
    "g": "{:g}".format,
}
_environment.globals |= {"code_style": code_style(), "verdicts": VERDICTS}


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
