"""Small helpers for text that people wrote or will read."""

import unicodedata
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """JSON and file names can hold lone surrogates, which cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()


def identifier_key(identifier: object) -> str:
    """An identifier without its letter case and spaces. Notebooks compute the same key."""
    return "".join(unicodedata.normalize("NFKC", str(identifier)).casefold().split())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """In its two largest units, such as "1 day 6 hours"."""
    minutes, rest = divmod(max(1, round(seconds)), 60)
    parts = {"day": minutes // 1440, "hour": minutes // 60 % 24, "minute": minutes % 60}
    told = [counted(number, unit) for unit, number in (parts | {"second": rest}).items() if number]
    return " ".join(told[:2])


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column to the left, the others to the right. Nothing is cut to fit."""
    lines = [header, *([str(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in lines
    )
