"""`[site]` in course.toml."""

import re
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pgmlab.course.rules import Section, read_section

ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*/?")


class Ration(NamedTuple):
    attempts: int
    period: timedelta


class HubGroups(Section):
    """`[site.hub]`: the groups of JupyterHub that give each role."""

    students: list[str] = Field(min_length=1)
    markers: list[str] = Field([])
    instructors: list[str] = Field([])


class SiteSettings(Section):
    title: str = "Coursework"
    url: str = ""  # as students reach it, through the reverse proxy
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    attempts_per_hour: int = Field(20, ge=1)
    project_attempts_per_day: int = Field(5, ge=1)
    projects: list[str] = Field(["project*"])
    upload_mb: float = Field(100, gt=0)
    storage_mb: float = Field(1000, gt=0)
    hub: HubGroups | None = None

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not ADDRESS.fullmatch(url):
            raise ValueError("Write it like https://courses.example.edu/pgm")
        return url.rstrip("/")

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")

    def local_address(self, port: int) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{port}{self.prefix}"

    def is_project(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.projects)

    def ration(self, name: str) -> Ration:
        if self.is_project(name):
            return Ration(self.project_attempts_per_day, timedelta(days=1))
        return Ration(self.attempts_per_hour, timedelta(hours=1))


def site_settings(root: Path) -> SiteSettings:
    return read_section(root, "site", SiteSettings) or SiteSettings.model_validate({})
