"""What two machines must share to give the same marks."""

import hashlib
import platform
from importlib import metadata

from pgmlab import __version__
from pgmlab.sandbox.readable import PACKAGE

LIBRARIES = "distributed ipython matplotlib networkx numpy pandas scikit-learn scipy torch"
RUN_BY_WORKERS = ". cluster course diagnosis grading intake judge sandbox"


def versions() -> dict[str, str]:
    found = {"pgmlab": f"{__version__} ({_code_digest()})", "Python": platform.python_version()}
    return found | {name: _installed(name) for name in LIBRARIES.split()}


def differences(wanted: dict[str, str]) -> list[str]:
    return [
        f"its {name} is {version}, not {wanted.get(name)}"
        for name, version in versions().items()
        if version != wanted.get(name)
    ]


def _code_digest() -> str:
    """Two checkouts can differ under one version number."""
    paths = [
        path for part in RUN_BY_WORKERS.split() for path in sorted((PACKAGE / part).glob("*.py"))
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]


def _installed(name: str) -> str:
    try:
        return metadata.version(name).partition("+")[0]  # torch's +cpu is the same release
    except metadata.PackageNotFoundError:
        return "absent"
