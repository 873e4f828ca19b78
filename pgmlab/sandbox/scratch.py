"""The one folder that student code may write to."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

LEVELS = 4  # above the folder, as in <around the course>/<course>/autograded/<student>/<assignment>


def make(top: Path, read_only: Mapping[str, Path]) -> Path:
    """A folder below `top`. From it, `../data`, `../../data` and so on are the folder `data`."""
    levels = [top.joinpath(*["pgmlab"] * depth) for depth in range(LEVELS if read_only else 1)]
    for level in levels:
        level.mkdir(exist_ok=True)
        for name, target in sorted(read_only.items(), key=lambda item: len(item[1].parts)):
            parts = [part for part in Path(name).parts if part not in ("..", "~")]
            link = level / (Path(name).name if Path(name).is_absolute() else Path(*parts))
            # A link among its parents would lead into the course's own data.
            if not any(path.is_symlink() for path in link.parents):
                link.parent.mkdir(parents=True, exist_ok=True)
                if not os.path.lexists(link):
                    link.symlink_to(target)
    return Path(tempfile.mkdtemp(prefix="run-", dir=levels[-1]))


def fill(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def empty(folder: Path) -> None:
    """`shutil.rmtree` gives up on the unreadable or very deep folders that a run can leave."""
    if any(folder.iterdir()):
        subprocess.run(["/bin/chmod", "-R", "u+rwx", folder], check=False)
        subprocess.run(["/usr/bin/find", folder, "-mindepth", "1", "-delete"], check=True)


def remove(folder: Path) -> None:
    with contextlib.suppress(OSError, RecursionError):
        shutil.rmtree(folder)
    if folder.exists():
        empty(folder)
        folder.rmdir()


def exceeds(folder: Path, most_bytes: float, most_files: int) -> bool:
    size = count = 0
    pending = [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if size > most_bytes or count > most_files:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # the run has just removed it
        except OSError:
            return True  # what cannot be measured could hide anything
    return False
