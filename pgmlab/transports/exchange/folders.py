"""The course's folders in the exchange, where nbgrader's student side looks for them."""

import os
import shlex
import stat
from dataclasses import dataclass
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeCollect
from traitlets.config import Config

from pgmlab.course.folder import Course, load_config
from pgmlab.course.location import CONFIG
from pgmlab.errors import UserError
from pgmlab.transports.exchange.privacy import require_fixed

# nbgrader's student side insists on a root that it can write in. With the sticky bit, there and
# in `inbound`, nobody can rename or remove what is another's. Nobody can list the last two.
ROOT_MODE = 0o1777
MODES = {".": 0o755, "outbound": 0o755, "inbound": 0o3733, "feedback": 0o711}


@dataclass(frozen=True)
class Exchange:
    root: Path
    course_id: str
    prefers_on_time: bool  # nbgrader's `ExchangeCollect.before_duedate`

    @property
    def folder(self) -> Path:
        return self.root / self.course_id

    @property
    def outbound(self) -> Path:
        return self.folder / "outbound"

    @property
    def inbound(self) -> Path:
        return self.folder / "inbound"

    @property
    def feedback(self) -> Path:
        return self.folder / "feedback"

    def create(self) -> None:
        try:
            if not self.root.exists():
                self.root.mkdir()
                self.root.chmod(ROOT_MODE)
            require_fixed(self.root)
            self._require_reachable()
            self.folder.mkdir(mode=0o700, exist_ok=True)
        except (PermissionError, FileNotFoundError) as error:
            raise UserError(
                f"The exchange cannot be made: {error}. Have an administrator run: "
                f"install -d -m 1777 {shlex.quote(str(self.root))}"
            ) from error
        self.secure()

    def secure(self) -> None:
        """Check that the folders are ours, and set their modes: stock nbgrader's are looser."""
        if not os.path.lexists(self.folder):
            raise UserError(
                f"Nothing has been published in {self.folder}. "
                "Run `pgmlab release ASSIGNMENT --publish` first."
            )
        require_fixed(self.root)
        for name, mode in MODES.items():
            path = self.folder / name
            if not os.path.lexists(path):
                path.mkdir(mode=0o700)
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
                raise UserError(
                    f"{path} is a link, or belongs to another account, so it was not used. "
                    f"Have an administrator move it away, or choose another course_id in {CONFIG}."
                )
            path.chmod(mode)

    def _require_reachable(self) -> None:
        needs = [(self.root, stat.S_IRWXO, "1777")]
        needs += [(parent, stat.S_IXOTH, "o+x") for parent in self.root.parents]
        for path, bits, mode in needs:
            if path.stat().st_mode & bits != bits:
                raise UserError(
                    f"Students cannot use the exchange, as {path} is closed to them. Set another "
                    f"Exchange.root, or have its owner run: chmod {mode} {shlex.quote(str(path))}"
                )


def configured_exchange(course: Course) -> Exchange | None:
    """By the machine's and the account's nbgrader settings, and then the course's."""
    config = Config()
    for folder in reversed(jupyter_config_path()):
        config.merge(load_config(Path(folder)))
    config.merge(course.config)
    course_id = CourseDirectory(config=config).course_id
    if not course_id:
        return None
    if "/" in course_id or course_id.startswith("."):
        raise UserError(f"The course_id '{course_id}' cannot name a folder. Choose a plain word.")
    settings = ExchangeCollect(config=config)
    return Exchange((course.root / settings.root).resolve(), course_id, settings.before_duedate)


def required_exchange(course: Course) -> Exchange:
    if exchange := configured_exchange(course):
        return exchange
    raise UserError(
        f"This course has no exchange. With a shared server, add these lines to {CONFIG}:\n"
        '    c.CourseDirectory.course_id = "pgm"\n'
        '    c.Exchange.root = "/srv/nbgrader/exchange"\n'
        "Without one, use `release --zip`, `collect ASSIGNMENT DOWNLOAD` and `return --zip`, "
        "or put the assignment on the course site with `release --site`."
    )
