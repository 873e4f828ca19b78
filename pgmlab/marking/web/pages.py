"""The marking pages' templates. Every value is escaped unless `markup` made it."""

from decimal import Decimal
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pgmlab.report.markup import code_style, code_to_html, markdown_to_html

_environment = Environment(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("pgmlab.report")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "markdown": markdown_to_html,
    "code": code_to_html,
    "remark": markdown_to_html,
    "g": "{:g}".format,
    "exact": lambda number: f"{Decimal(repr(number)):f}",
    "time": Markup('<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}">{0:%Y-%m-%d %H:%M} UTC</time>').format,
}
_environment.globals["code_style"] = code_style()


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
