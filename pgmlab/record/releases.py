"""What each assignment has been released as. A submission is read against the one it came from."""

import contextlib
import hashlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.record.gradebook import transaction
from pgmlab.record.tables.grading import releases

Texts = dict[str, dict[str, str]]  # as `Notebook.released`, by notebook name


def notebooks_in(folder: Path) -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in sorted(folder.glob("[!.]*.ipynb"))}


def remember_release(
    gradebook: Gradebook, name: str, folder: Path, *, handed_out: bool = False
) -> None:
    """Keep the release that is in `folder`, unless it is known."""
    with transaction(gradebook):
        store_release(gradebook.db, name, notebooks_in(folder), handed_out)


def store_release(db: Any, name: str, notebooks: Mapping[str, bytes], handed_out: bool) -> None:
    texts: Texts = {}
    for title, content in notebooks.items():
        with contextlib.suppress(ValueError, KeyError, TypeError):  # damaged, so nobody's to solve
            texts[title] = _by_label(json.loads(content)["cells"])
    if not texts:
        return
    key = {"assignment": name, "digest": hashlib.sha256(json.dumps(texts).encode()).hexdigest()}
    if db.scalar(select(releases.c.id).filter_by(**key)) is None:
        db.execute(releases.insert(), key | {"texts": texts})
    if handed_out:
        db.execute(releases.update().filter_by(**key).values(is_handed_out=True))


def earlier_releases(gradebook: Gradebook, name: str) -> tuple[Texts, ...]:
    """Oldest first. Equal cells are one object, so that many releases travel to a worker as few."""
    stored = gradebook.db.scalars(
        select(releases.c.texts).filter_by(assignment=name).order_by("id")
    )
    return tuple(
        {
            title: {label: sys.intern(text) for label, text in cells.items()}
            for title, cells in texts.items()
        }
        for texts in stored
    )


def was_handed_out(gradebook: Gradebook, name: str) -> bool:
    """As a zip, through the exchange or on the site. Copies of `release/` cannot be known of."""
    query = select(releases.c.id).filter_by(assignment=name, is_handed_out=True)
    return gradebook.db.scalar(query) is not None


def _by_label(cells: list[dict[str, Any]]) -> dict[str, str]:
    texts = {}
    for number, cell in enumerate(cells):
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        texts[name or cell.get("id") or f"#{number}"] = "".join(cell["source"])
    return texts
