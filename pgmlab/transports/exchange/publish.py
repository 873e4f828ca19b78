"""Put released assignments where students fetch them."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from pgmlab.files import write_folder
from pgmlab.transports.exchange.folders import Exchange
from pgmlab.transports.remarks import Remark, RemarkKind


def is_up_to_date(exchange: Exchange, name: str, files: Mapping[str, bytes]) -> bool:
    folder = exchange.outbound / name
    there = (path for path in folder.rglob("*") if path.is_file())
    return files == {path.relative_to(folder).as_posix(): path.read_bytes() for path in there}


def publish_folder(exchange: Exchange, name: str, files: Mapping[str, bytes]) -> Remark:
    if is_up_to_date(exchange, name, files):
        return Remark(RemarkKind.PUBLISHED_ALREADY, assignment=name)
    target = exchange.outbound / name
    is_update = target.exists()
    # Built aside, so that nobody fetches half of it.
    with tempfile.TemporaryDirectory(prefix=".", dir=exchange.folder) as aside:
        new = Path(aside, "new")
        write_folder(new, files)
        for path in (new, *new.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        if is_update:
            target.rename(Path(aside, "old"))
        new.rename(target)
    kind = RemarkKind.PUBLISHED_AGAIN if is_update else RemarkKind.PUBLISHED
    return Remark(kind, assignment=name, folder=exchange.folder)
