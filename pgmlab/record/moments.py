"""Dates as people type them and Moodle prints them, in English or French. None is guessed."""

import re
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from pgmlab.record.dates import NAMED_ZONE, parse_utc
from pgmlab.words import tidy, unaccented

MONTHS = (
    "janvier janv|fevrier fevr fev|mars|avril avr|mai|juin|juillet juil|aout|septembre|octobre"
    "|novembre|decembre"
)
DAYS = (
    "monday mon lundi lun|tuesday tue mardi|wednesday wed mercredi mer|thursday thu jeudi jeu"
    "|friday fri vendredi ven|saturday sat samedi sam|sunday sun dimanche dim"
)
WEEKDAYS = {word: n for n, names in enumerate(DAYS.split("|")) for word in names.split()}
WEEKDAYS["mar."] = 1
FIXED_ZONE = re.compile(
    r"(?i)(?:\d:\d\d(?:\.\d+)?|\dh(?:\d\d)?|[ap]m)\s*"
    r"((?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|Z|(?<=\s)[A-Z]{2,3}T|UTC)$"
)
EXAMPLE = "Write it like 2027-01-15 23:59, or 15 janvier 2027 23h59."


class NoZone(ValueError):
    """The text names no time zone, and the course has none."""


class _Bilingual(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "le", "er"]  # noqa: RUF012
    MONTHS = [  # noqa: RUF012
        (*english, *french.split())
        for english, french in zip(parser.parserinfo.MONTHS, MONTHS.split("|"), strict=True)
    ]


def read_moment(typed: str, zone: ZoneInfo | None, default_time: time | None = None) -> datetime:
    """In UTC, as nbgrader stores it. ValueError says why the text names no single moment."""
    text = typed = tidy(typed)
    if named := NAMED_ZONE.search(text):
        text, zone = text[: named.start()], read_zone(named[1])
    elif fixed := FIXED_ZONE.search(text):
        clock = _clock_time(typed, text[: fixed.start(1)], default_time)
        moment = parse_utc(f"{clock} {fixed[1].upper()}")
        assert moment is not None
        return moment
    clock = _clock_time(typed, text, default_time)
    if zone is None:
        raise NoZone(f"'{typed}' has no time zone, and the course has none yet.")
    local = clock.replace(tzinfo=zone)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        happens = "twice" if tz.datetime_exists(local) else "at no time"
        raise ValueError(f"'{typed}' happens {happens} in {zone}, as the clocks change that night.")
    return local.astimezone(UTC).replace(tzinfo=None)


def read_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"'{name}' is no time zone. Write it like Europe/Paris.") from error


def spelled_out(moment: datetime, zone: ZoneInfo | None) -> str:
    """So that no reader can take it for another day or hour."""
    local = moment.replace(tzinfo=UTC).astimezone(zone or UTC)
    clock = f"{local:%H:%M:%S}" if local.second else f"{local:%H:%M}"
    text = f"{local:%A} {local.day} {local:%B %Y}, {clock} {zone or 'UTC'}"
    return f"{text} ({moment:%Y-%m-%d %H:%M} UTC)" if local.utcoffset() else text


def _clock_time(typed: str, text: str, default_time: time | None) -> datetime:
    text = unaccented(text.lower().replace(" à ", " ")).strip()
    text = re.sub(r"(?<=\d) ?h ?(\d\d)?\b", lambda hour: f":{hour[1] or '00'}", text)
    first_word = re.split(r"[ ,]", text)[0]
    weekday = WEEKDAYS.get(first_word, WEEKDAYS.get(first_word.rstrip(".")))
    text = text if weekday is None else text.removeprefix(first_word)
    text = re.sub(r"\b(\d\d?)\.(\d\d?)\.(\d{4})", r"\1/\2/\3", text)
    if not re.search(r"\d{4}", text):
        raise ValueError(f"'{typed}' is not a date with its year in full. {EXAMPLE}")

    def parse(default: datetime, dayfirst: bool = False) -> datetime:
        return parser.parse(text, _Bilingual(dayfirst), default=default, tzinfos=_no_zone)

    try:
        # Whatever differs between the two defaults is missing from the text.
        moment, other = parse(datetime(2000, 1, 1, 0)), parse(datetime(2004, 3, 3, 1))
        is_year_first = re.match(r"\W*\d{4}", text)
        swapped = moment if is_year_first else parse(datetime(2000, 1, 1), dayfirst=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"'{typed}' is not a date. {EXAMPLE}") from error
    if moment.date() != other.date() or (moment != other and default_time is None):
        raise ValueError(f"'{typed}' lacks the day or the time. {EXAMPLE}")
    if not 1000 <= moment.year < 9000:  # near the calendar's ends, other zones have no such day
        raise ValueError(f"'{typed}' is too far off. {EXAMPLE}")
    readings = [m for m in dict.fromkeys([swapped, moment]) if weekday in (None, m.weekday())]
    if not readings:
        raise ValueError(f"'{typed}' has the wrong day of the week: it is a {swapped:%A}.")
    if len(readings) > 1:
        either = " or ".join(f"{reading.day} {reading:%B}" for reading in readings)
        raise ValueError(f"'{typed}' may be {either}. {EXAMPLE}")
    if default_time is not None and moment != other:
        return datetime.combine(readings[0], default_time)
    return readings[0]


def _no_zone(name: str | None, offset: int | None) -> None:
    """Any zone has been taken off the text by now, so what looks like one is a misreading."""
    if name is not None or offset is not None:
        raise ValueError("unexpected time zone")
