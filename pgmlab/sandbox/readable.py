"""Which files student code may read: Python, its libraries and the system's, and no course."""

import mimetypes
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

SYSTEM = (
    "/bin /usr/bin /etc/ld.so.cache /etc/localtime /usr/share/fonts /usr/share/zoneinfo "
    "/dev/urandom /dev/random /dev/zero /proc /sys/devices/system/cpu /sys/fs/cgroup"
)
# Public tables that libraries look things up in.
SYSTEM_DATA = (
    "/etc/timezone /etc/os-release /etc/fonts /usr/local/share/fonts /usr/share/locale "
    "/usr/share/dict /etc/ssl/certs/ca-certificates.crt /etc/pki/ca-trust/extracted"
)
SHARED_LIBRARIES = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]


def import_folders() -> list[Path]:
    """The folders that Python has to list to find the standard library and installed packages."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders if Path(folder).is_dir()]


def readable_paths(course: Path) -> list[Path]:
    """Landlock only allows, so a folder that holds a secret is allowed entry by entry."""
    libraries = [
        *map(Path, SHARED_LIBRARIES),
        Path(sys.prefix, "lib"),
        Path(sys.base_prefix, "lib"),
    ]
    interpreter = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg")]
    wanted = [
        *map(Path, [*SYSTEM.split(), *SYSTEM_DATA.split(), *mimetypes.knownfiles]),
        Path(sys.base_prefix, "share", "zoneinfo"),  # conda's
        *interpreter,
        # Another Python's packages may hold another copy of the course.
        *_entries(libraries, but=("python", "pypy", "pipx", "pgmlab")),
        *_entries(import_folders(), but=("site-packages", "dist-packages", "pgmlab")),
    ]
    secrets = {course.resolve(), PACKAGE}
    if (PACKAGE.parent / "graders").is_dir():
        secrets.add(PACKAGE.parent)
    # The environment itself may lie inside the course folder.
    environment = [Path(sys.prefix, "lib").resolve(), Path(sys.base_prefix, "lib").resolve()]
    environment += [path.resolve() for path in interpreter] + import_folders()

    def safe_parts(path: Path) -> Iterator[Path]:
        if not path.exists() or path in secrets or _is_course(path):
            return
        if any(secret.is_relative_to(path) for secret in secrets):
            for entry in path.iterdir():
                if not entry.is_symlink():
                    yield from safe_parts(entry)
        elif not _is_within(path, secrets) or _is_within(path, environment):
            yield path

    return sorted({part for path in wanted for part in safe_parts(path.resolve())})


def _entries(folders: Iterable[Path], but: tuple[str, ...]) -> Iterator[Path]:
    for folder in {folder.resolve() for folder in folders if folder.is_dir()}:
        yield from (entry for entry in folder.iterdir() if not entry.name.startswith(but))


def _is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _is_course(path: Path) -> bool:
    try:
        return (path / "nbgrader_config.py").exists()
    except PermissionError:
        return False
