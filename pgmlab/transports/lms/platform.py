"""What pgmlab needs to know of a learning platform. `moodle` and `canvas` are the two adapters."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from pgmlab.errors import Unreadable
from pgmlab.intake.walking import Entry, is_safe_path
from pgmlab.limits import MB, Limits
from pgmlab.record.origins import Origin
from pgmlab.transports.lms.gradesheet import GradeColumn
from pgmlab.transports.lms.roster import Listed, Roster
from pgmlab.transports.lms.table import Row, Table
from pgmlab.transports.remarks import Remark, RemarkKind


class NoOwner(Exception):
    """It is not known whose some files are. Says why."""


@dataclass
class Bundle:
    """The files of one person or team in a download."""

    name: str  # theirs, or the label of a plain file or folder
    number: str = ""
    prefix: str = ""  # for the files that go back
    user_id: str = ""  # the number, where it lasts for the whole course
    is_anonymous: bool = False
    is_late: bool = False
    files: list[tuple[str, Entry]] = field(default_factory=list)  # with their names as stored

    def read(self, limits: Limits) -> dict[str, bytes]:
        """All of it or none: a part could be graded as if it were the whole."""
        sizes = [entry.size for _, entry in self.files]
        if max(sizes) > limits.file_mb * MB:
            raise Unreadable(f"a file is larger than {limits.file_mb:g} MB")
        if sum(sizes) > limits.unzipped_mb * MB or len(sizes) > limits.files:
            raise Unreadable(f"it is more than {limits.unzipped_mb:g} MB or {limits.files} files")
        names = [name for name, _ in self.files]
        folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
        if len(set(names) - folders) < len(names) or not all(map(is_safe_path, names)):
            raise Unreadable("two files have the same name, or a name cannot be used")
        return {name: entry.read() for name, entry in self.files}


@dataclass
class HandIn:
    """What a row of the sheet says of the handing in. Times are in UTC."""

    time: datetime | None = None
    due: datetime | None = None  # for this student, where the sheet gives it
    is_draft: bool = False
    remarks: list[Remark] = field(default_factory=list)


class Sheet(ABC):
    """The platform's list of one assignment's students, into which the marks go."""

    after_export: Sequence[Remark] = ()

    def __init__(self, roster: Roster) -> None:
        self.roster, self.table = roster, roster.table
        self.by_number = {listed.number: listed for listed in roster.people}

    @abstractmethod
    def rows_of(self, bundle: Bundle) -> list[Listed]:
        """Its sender's row, or a team's rows. Raises NoOwner if the sheet is at odds with it."""

    @abstractmethod
    def grade_column(self, assignment: str, title: str | None) -> GradeColumn: ...

    @abstractmethod
    def why_closed(self, row: Row, column: GradeColumn) -> RemarkKind | None:
        """Why the grade in this row must not be replaced."""

    @abstractmethod
    def to_upload(self, column: GradeColumn, filled: list[Row]) -> Table:
        """What to import, so that it sets the grades in these rows and changes nothing else."""

    def team_of(self, bundle: Bundle) -> str:
        """The team whose files they are, if the platform hands in by teams."""
        return ""

    def teams(self) -> dict[str, list[Listed]]:
        return {}

    def hand_in(self, student: str, row: Row, zone: ZoneInfo | None) -> HandIn:
        return HandIn()


class Platform(ABC):
    name: str  # as stored in the gradebook, and in `Roster.platform`
    sheet_title: str
    sheet: type[Sheet]
    after_return: Sequence[Remark] = ()

    @abstractmethod
    def recognises(self, paths: list[str]) -> bool:
        """Whether these are the paths in one of its downloads."""

    @abstractmethod
    def parse(self, path: str) -> tuple[Bundle, str] | None:
        """Whose a path of the download is, and the student's own name for the file."""

    @abstractmethod
    def identity(self, bundle: Bundle) -> set[str]:
        """Bundles from two downloads of an assignment are one sender's if they share any."""

    def restore_names(self, bundle: Bundle, expected: Collection[str]) -> None:  # noqa: B027
        """Undo the platform's renaming of the `expected` files."""

    def bundle_of(self, origin: Origin) -> Bundle:
        """As it was collected, without its files."""
        parsed = self.parse(f"{origin.prefix}file")
        return parsed[0] if parsed else Bundle("", origin.number, user_id=origin.number)
