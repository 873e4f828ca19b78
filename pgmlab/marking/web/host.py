"""What the marking pages and the web server that serves them tell each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Host:
    marker: str  # kept with each change of a mark
    root: str  # the address of the list of assignments, with no final slash
    csrf_header: str
    csrf_token: str
    is_instructor: bool = False
    links: Mapping[str, str] = field(default_factory=dict)  # addresses, by their text
    report: str = ""  # the class report's address, less "/ASSIGNMENT"
    formgrader: str = ""


class Reply(NamedTuple):
    body: bytes
    status: int
    headers: dict[str, str]
