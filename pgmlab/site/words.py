"""Times and other values in words, for the templates."""

import base64
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from flask import g
from markupsafe import Markup

from pgmlab.record.moments import spelled_out
from pgmlab.record.settings import course_zone
from pgmlab.report.wording import note_in_words, unsent_by_reason, why_not_graded
from pgmlab.site.state import site
from pgmlab.text import counted, duration


def zone() -> ZoneInfo | None:
    if "zone" not in g:
        g.zone = course_zone(site.gradebook)
    found: ZoneInfo | None = g.zone
    return found


def iso(moment: datetime | None) -> str | None:
    return moment.replace(tzinfo=UTC).isoformat() if moment else None


def in_course_zone(moment: datetime) -> str:
    return spelled_out(moment, zone())


def in_own_zone(moment: datetime) -> Markup:
    """site.js rewrites it in the browser's time zone."""
    return Markup('<time datetime="{}">{}</time>').format(iso(moment), in_course_zone(moment))


FILTERS = {
    "in_own_zone": in_own_zone,
    "in_course_zone": in_course_zone,
    "duration": duration,
    "note": note_in_words,
    "why_not_graded": why_not_graded,
    "unsent_by_reason": unsent_by_reason,
    "base64": lambda content: base64.b64encode(content).decode(),
    "counted": counted,
    "g": "{:g}".format,
}
