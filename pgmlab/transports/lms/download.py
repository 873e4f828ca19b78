"""Sort the files of a download into one bundle per person, by the platform's way of naming."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pgmlab.errors import Unreadable
from pgmlab.intake.files import EXCHANGE_FILES
from pgmlab.limits import MB, Limits
from pgmlab.record.submission_store import is_safe_path
from pgmlab.transports.lms.archive import Member
from pgmlab.words import tidy

# Both start at the beginning of a name, as a student chooses how it ends.
MOODLE = re.compile(
    r"(?:(?![^/]*_assignsubmission_)[^/]+/)?"
    r"(?P<name>[^_/]*)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)
CANVAS = re.compile(
    r"(?:[^/]+/)?(?P<prefix>(?P<name>[^/]*?)(?P<late>_LATE)?_(?P<number>\d+)_"
    r"(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$)))(?P<file>[^/]+)"
)


@dataclass
class Bundle:
    name: str  # the person's, or the label of a plain file or folder
    number: str = ""
    prefix: str = ""  # for the files that go back
    is_late: bool = False
    members: list[tuple[str, Member]] = field(default_factory=list)  # with their names as stored

    def read(self, limits: Limits) -> dict[str, bytes]:
        """All of it or none: a part could be graded as if it were the whole."""
        sizes = [member.size for _, member in self.members]
        if max(sizes) > limits.file_mb * MB:
            raise Unreadable(f"a file is larger than {limits.file_mb:g} MB")
        if sum(sizes) > limits.unzipped_mb * MB or len(sizes) > limits.files:
            raise Unreadable(f"it is more than {limits.unzipped_mb:g} MB or {limits.files} files")
        names = [name for name, _ in self.members]
        folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
        if len(set(names) - folders) < len(names) or not all(map(is_safe_path, names)):
            raise Unreadable("two files have the same name, or a name cannot be used")
        return {name: member.read() for name, member in self.members}


@dataclass
class Download:
    platform: str  # "moodle", "canvas", or "" for plain files
    bundles: list[Bundle]
    left_out: list[str]


def sort_download(members: list[Member], assignment: str, expected: Collection[str]) -> Download:
    """`expected` are the names of the released files."""
    left_out = [f"{m.path}: {m.problem}." for m in members if m.problem]
    members = [member for member in members if not member.problem]
    platform = _platform(members)
    wrapped = not platform and _is_wrapped(members, assignment)
    bundles: dict[tuple[str, str], Bundle] = {}
    for member in members:
        if platform:
            found = _from_platform(member, platform)
        else:
            found = _from_plain(member.parts[wrapped:], assignment)
        if found is None:
            left_out.append(f"{member.path}: its name does not say whose it is.")
            continue
        new, file = found
        bundle = bundles.setdefault((new.name, new.number), new)
        bundle.prefix = bundle.prefix or new.prefix
        bundle.members.append((_stored_name(file), member))
    if platform == "canvas":
        for bundle in bundles.values():
            _undo_renaming(bundle, expected)
    return Download(platform, list(bundles.values()), left_out)


def _platform(members: list[Member]) -> str:
    moodle = [member for member in members if MOODLE.fullmatch(member.path)]
    if moodle and 2 * len(moodle) >= len(members):
        return "moodle"
    # Plain names with a date in them look like Canvas's, but then people share a number.
    canvas = [match for member in members if (match := CANVAS.fullmatch(member.path))]
    people = {(match["name"], match["number"]) for match in canvas}
    is_flat = len({PurePosixPath(match[0]).parent for match in canvas}) == 1
    is_numbered = len(people) == len({number for _, number in people})
    return "canvas" if is_flat and is_numbered and 2 * len(canvas) >= len(members) else ""


def _from_platform(member: Member, platform: str) -> tuple[Bundle, str] | None:
    match = (MOODLE if platform == "moodle" else CANVAS).fullmatch(member.path)
    if match is None:
        return None
    name, number = match["name"], match["number"]
    if platform == "moodle":
        # Older versions need the last underscore, and newer ones accept it.
        return Bundle(name, number, f"{name}_{number}_assignsubmission_file_/"), match["file"]
    prefix = match["prefix"] if match["attachment"] else ""
    return Bundle(name, number, prefix, bool(match["late"])), match["file"]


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


def _is_wrapped(members: list[Member], assignment: str) -> bool:
    """Whether one folder holds the whole class, as when a folder was zipped."""
    if len({m.parts[0] for m in members}) > 1 or any(len(m.parts) < 2 for m in members):
        return False
    notebooks = {m.parts[1] for m in members if m.path.lower().endswith(".ipynb")}
    return len(notebooks) > 1 and all(
        _label(n.removesuffix(".ipynb"), assignment) for n in notebooks
    )


def _stored_name(file: str) -> str:
    """A student's own timestamp.txt must not date their work."""
    first, slash, rest = PurePosixPath(file).as_posix().partition("/")
    return f"{'handed-in-' if first.casefold() in EXCHANGE_FILES else ''}{first}{slash}{rest}"


def _undo_renaming(bundle: Bundle, expected: Collection[str]) -> None:
    """Canvas adds -1, -2 to a file that is handed in again."""
    originals = [re.sub(r"-\d+(?=\.\w+$)", "", name) for name, _ in bundle.members]
    counts = Counter(originals)
    bundle.members = [
        (original if original in expected and counts[original] == 1 else name, member)
        for original, (name, member) in zip(originals, bundle.members, strict=True)
    ]
