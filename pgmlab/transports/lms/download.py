"""Sort the files of a download into one bundle per person, by the platform's way of naming."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from pgmlab.intake.walking import Entry
from pgmlab.record.submission_store import stored_name
from pgmlab.transports.lms.canvas import Canvas
from pgmlab.transports.lms.moodle import Moodle
from pgmlab.transports.lms.platform import Bundle, Platform
from pgmlab.transports.remarks import Remark, RemarkKind
from pgmlab.words import tidy

PLATFORMS: dict[str, Platform] = {platform.name: platform for platform in (Moodle(), Canvas())}


@dataclass
class Download:
    platform: Platform | None  # None for plain files
    bundles: list[Bundle]
    left_out: list[Remark]


def sort_download(entries: list[Entry], assignment: str, expected: Collection[str]) -> Download:
    """`expected` are the names of the released files."""
    left_out = {entry.path: f"it {entry.obstacle.value}" for entry in entries if entry.obstacle}
    entries = [entry for entry in entries if not entry.obstacle]
    paths = [entry.path for entry in entries]
    platform = next((p for p in PLATFORMS.values() if p.recognises(paths)), None)
    wrapped = not platform and _is_wrapped(entries, assignment)
    bundles: dict[tuple[str, str], Bundle] = {}
    for entry in entries:
        if platform:
            found = platform.parse(entry.path)
        else:
            found = _from_plain(entry.parts[wrapped:], assignment)
        if found is None:
            left_out[entry.path] = "its name does not say whose it is"
            continue
        new, file = found
        bundle = bundles.setdefault((new.name, new.number), new)
        bundle.prefix = bundle.prefix or new.prefix
        bundle.files.append((stored_name(file), entry))
    if platform:
        for bundle in bundles.values():
            platform.restore_names(bundle, expected)
    remarks = [Remark(RemarkKind.LEFT_OUT, files=[path], why=why) for path, why in left_out.items()]
    return Download(platform, list(bundles.values()), remarks)


def _from_plain(parts: tuple[str, ...], assignment: str) -> tuple[Bundle, str] | None:
    top, *inside = parts
    label = _label(top if inside else PurePosixPath(top).stem, assignment)
    if inside[1:] and inside[0] == assignment:  # nbgrader's own layout
        inside = inside[1:]
    return (Bundle(label), "/".join(inside) or top) if label else None


def _label(name: str, assignment: str) -> str:
    """What is left of `alice_ex03_em_step`, or of `ex03 - alice`."""
    titles = [assignment, *re.findall(r"^[^_]*\d(?=_)", assignment)]
    pattern = rf"(?i)(?<![^\W_])(?:{'|'.join(map(re.escape, titles))})(?![^\W_])"
    label = re.sub(pattern, "", tidy(name)).strip(" _-")
    return "" if re.fullmatch(r"(?i)\(\d+\)|\d|copy\d*|untitled\d*", label) else label


def _is_wrapped(entries: list[Entry], assignment: str) -> bool:
    """Whether one folder holds the whole class, as when a folder was zipped."""
    if len({e.parts[0] for e in entries}) > 1 or any(len(e.parts) < 2 for e in entries):
        return False
    notebooks = {e.parts[1] for e in entries if e.path.lower().endswith(".ipynb")}
    return len(notebooks) > 1 and all(
        _label(n.removesuffix(".ipynb"), assignment) for n in notebooks
    )
