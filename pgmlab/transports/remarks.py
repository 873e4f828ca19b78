"""What a transport has to tell the instructor, as values that commands and pages put in words."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from pgmlab.record.submission_store import Change


class RemarkKind(Enum):
    """Each value is the sentence, with the names of its details."""

    # Class lists and groups
    ROW_OF_NO_ONE = "Line {line} is left out, as it identifies no student: {text}"
    ROW_WITHOUT_ADDRESS = "Line {line} is left out: it has no address."
    KEPT_THEIR_ID = "Already in the course, and keeping the id they had: {students}"
    NOT_IN_THE_LIST = "Not in this list, and kept: {students}"
    NEW_STUDENTS = "New to the course: {students}"

    # Collecting a download
    LEFT_OUT = "{files}: {why}."
    MOVED = "{old} is {student}: the work and its marks moved."
    TEAMS = "The worksheet's teams share their marks."
    NO_TIMES = "No times were read: the worksheet has none in English or French."
    NO_ZONE = (
        "No times were read, so no one is late: the course has no time zone. Collect "
        "again with the one of your Moodle profile, like --timezone Europe/Paris."
    )
    UNCLEAR_TIME = "No time was read for {student}, on line {line}: {why}"
    ZONE = "The worksheet's times were read in {zone} (see --timezone)."
    EXTENDED = "Moodle gave more time, which now counts here too, to: {students}"
    DRAFT = "DRAFT: {student} never submitted the work in Moodle. It is collected, and flagged."
    OTHER_NUMBERS = (
        "WARNING: students have other numbers than when {assignment} was last "
        "collected. If this is another assignment's download, collect the right one."
    )
    CALLED_LATE = "Canvas calls {student} late. It gives no time to record."
    MATCHED_BY_NAME = "Matched by name alone: {students}. --sheet is surer."
    STAND_INS = (
        "Known by name and number only: {students}. Collect again with --sheet to say who they are."
    )
    ANONYMOUS = (
        "Anonymous work is filed under its number. Once the platform shows the names, download "
        "it again and collect it with --sheet: the marks follow the work."
    )

    # The exchange
    NOT_COLLECTED = "{student}: NOT COLLECTED: {folder}. {why}"
    NO_ACCOUNT = (
        "{folder}: NOT COLLECTED. Its owner, uid {uid}, has no account name that can be a "
        "student's id."
    )
    OWN_ACCOUNT = (
        "{folder}: NOT COLLECTED. It comes from your own account. Each student needs one of "
        "their own."
    )
    OPEN_HOME = "{student}: Other accounts can enter their home folder. Close it."
    OTHER_NAME = (
        "{student}: Handed in under the name '{name}'. It counts for the account that it came from."
    )
    OTHER_TIME = (
        "{student}: Its name gives {claimed}, but it was last changed at "
        "{changed:%Y-%m-%d %H:%M} UTC. The name is not believed."
    )
    FILE_LEFT_OUT = "{student}: '{file}' {why}, so it was left out."
    PUBLISHED = "Published {assignment} in {folder}."
    PUBLISHED_AGAIN = (
        "Published {assignment} again. Students who have fetched it keep their old copy."
    )
    PUBLISHED_ALREADY = "{assignment} is already published, as it is now."

    # Returning
    SUBMITTED_NOTHING = (
        "{student}: the exchange returns only what one has submitted. {sender} has the group's "
        "page, and a copy is in {folder}."
    )
    NO_SECRET = (
        "{student}: NOT RETURNED. It has no secret from the exchange. Ask them to submit again, "
        "or send them {folder}."
    )
    SHARED_SECRET = (
        "{student}: NOT RETURNED. Its secret is also another's. Ask them to submit again, "
        "or send them {folder}."
    )
    NOT_PACKED = "NOT PACKED: {student} uploaded no file to the platform. Send {folder}."
    THROUGH_THE_GROUP = (
        "These students see their group's page only if the platform knows the groups; "
        "their own copy is in the course folder: {students}"
    )
    MARKS_FIRST = (
        "Once this zip is uploaded, Moodle skips the rows of every worksheet that was downloaded "
        "before it. Upload any marks first, or export them into a new worksheet afterwards."
    )

    # Sending marks to a platform
    NOT_SENT = "NOT SENT for {students}. {why}"
    TAKEN_BACK = "{student} has no mark here any more, so theirs was taken off the platform."

    # Filling a sheet
    NOT_GRADED = "No mark for {student}, who is not graded. {why}"
    NO_ROW = "NOT WRITTEN for {student}, who has {score:g} points: no row is theirs."
    EXCUSED = "NOT WRITTEN for {student}, who has {score:g} points: the sheet says {old}."
    LOCKED = "NOT WRITTEN for {student}, who has {score:g} points: Moodle has locked the grade."
    CHANGED_THERE = (
        "NOT WRITTEN for {student}, who has {score:g} points: someone has changed the grade to "
        "{old} since the last export. To replace it, empty that cell and export again."
    )
    EXTENDED_THERE = (
        "NOT WRITTEN for {student}, who has {score:g} points with a penalty: Moodle has given "
        "them more time since. Collect again with this sheet."
    )
    CUT = "{student} has {grade} with extra credit, which is cut to the maximum."
    REPLACED = "{student} had {old} in the sheet, and now has {grade}."
    GUARDED = "An apostrophe keeps {cells} from running as a formula."
    SEPARATOR = "In Moodle's upload form, choose the separator {separator!r}."
    FRESH_WORKSHEET = (
        "Upload it before the feedback zip. Moodle skips each row whose grade or feedback has "
        "changed since the worksheet was downloaded: for those, export into a new one."
    )


@dataclass
class Remark:
    kind: RemarkKind
    details: dict[str, Any]

    def __init__(self, kind: RemarkKind, **details: Any) -> None:
        self.kind, self.details = kind, details

    def in_words(self) -> str:
        """Plain text that may hold a student's: a page must escape it."""
        details = {k: ", ".join(v) if isinstance(v, list) else v for k, v in self.details.items()}
        return self.kind.value.format(**details)


@dataclass
class Collected:
    changes: dict[str, Change] = field(default_factory=dict)  # by student
    remarks: list[Remark] = field(default_factory=list)
    left_out: list[Remark] = field(default_factory=list)


@dataclass
class Sent:
    students: list[str] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
