"""The marking pages' templates. Every value is escaped unless `markup` made it."""

from decimal import Decimal
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pgmlab.report.limited import limited_code, limited_markdown
from pgmlab.report.markup import code_style, remark_to_html
from pgmlab.report.wording import note_in_words

_environment = Environment(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("pgmlab.report")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "markdown": limited_markdown,
    "code": limited_code,
    "remark": remark_to_html,
    "in_words": note_in_words,
    "g": "{:g}".format,
    "exact": lambda number: f"{Decimal(repr(number)):f}",
    "time": Markup('<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}">{0:%Y-%m-%d %H:%M} UTC</time>').format,
}
_environment.globals["code_style"] = code_style()


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
