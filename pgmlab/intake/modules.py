"""Find the student's own modules, where an upload has renamed them or put them elsewhere."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from pgmlab.notes import Note, NoteKind

IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([^#;\n]+))")
# Canvas adds -1 to a file that is handed in again, and a browser adds (1).
MODULE = re.compile(r"(?i)(\w+?)(?:-(\d{1,4})| ?\((\d{1,4})\))?\.py(?:\.txt)?")


def stray_modules(
    code: Iterable[str], beside: Mapping[str, bytes], files: Mapping[str, bytes]
) -> tuple[dict[str, bytes], list[Note]]:
    """What the code imports that is among `files` but not `beside` it, and a note on each."""
    modules = [PurePosixPath(name) for name in files if MODULE.fullmatch(name.rpartition("/")[2])]
    if not modules:
        return {}, []
    pending = [*code, *(_text(content) for n, content in beside.items() if n.endswith(".py"))]
    seen = {name.split("/")[0].removesuffix(".py") for name in beside if name.endswith(".py")}
    found: dict[str, bytes] = {}
    notes = []
    while pending:
        for name in sorted(_imported(pending.pop()) - seen):
            seen.add(name)
            origin, places = _as_module(name, modules) or _as_package(name, modules) or ("", {})
            for place, path in places.items():
                found[place] = files[path]
                pending.append(_text(files[path]))
            if origin:
                notes.append(Note(NoteKind.MODULE_FOUND, {"path": origin, "module": name}))
    return found, notes


def _as_module(name: str, modules: list[PurePosixPath]) -> tuple[str, dict[str, str]] | None:
    """Of several, the latest upload, then the nearest."""
    alike = [
        (-int(match[2] or match[3] or 0), len(path.parts), str(path))
        for path in modules
        if (match := MODULE.fullmatch(path.name)) and match[1].casefold() == name.casefold()
    ]
    return (min(alike)[2], {f"{name}.py": min(alike)[2]}) if alike else None


def _as_package(name: str, modules: list[PurePosixPath]) -> tuple[str, dict[str, str]] | None:
    folders = {f for path in modules for f in path.parents if f.name in (name, f"{name}.zip")}
    if not folders:
        return None
    # The deepest, as `tools.zip` often holds a folder `tools`.
    folder = max(folders, key=lambda f: (len(f.parts), str(f)))
    inside = [path for path in modules if path.is_relative_to(folder) and path.suffix == ".py"]
    return str(folder), {f"{name}/{path.relative_to(folder)}": str(path) for path in inside}


def _imported(code: str) -> set[str]:
    lists = (origin or names for origin, names in IMPORT.findall(code))
    return {name for names in lists for name in re.findall(r"(?:^|,)\s*(\w+)", names)}


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
