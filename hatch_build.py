"""Puts the course into the wheel, for `pgmlab init`. An editable install reads the checkout."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COURSE = (
    "source",
    "reference",
    "graders",
    "earlier",
    "release",
    "nbgrader_config.py",
    "nbgrader_config.json",
)


class CarryTheCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for part in COURSE:
                build_data["force_include"][str(Path(self.root, part))] = f"pgmlab/_course/{part}"
