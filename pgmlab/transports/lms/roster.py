"""Who is in a class list, a Moodle worksheet or a Canvas gradebook."""

import re
from dataclasses import dataclass

from pgmlab.record.students import Person
from pgmlab.record.submission_store import is_usable_id
from pgmlab.transports.lms.table import Row, Table, Upload, read_table
from pgmlab.transports.remarks import Remark, RemarkKind
from pgmlab.words import name_key, words

EMAIL = re.compile(r"(?:mailto:|[^<>]*<)?([^\s@<>,;]+@[^\s@<>,;]+)>?")
PARTICIPANT = re.compile(r"([^\W\d_][^\d]*?) ?(\d+)")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
WHOLE_NUMBER = re.compile(r"([1-9]\d{0,2}(?:[ ,.']\d{3})+|\d+)(?:[.,]00?)?")
TEST_STUDENT = (name_key("Test Student"), name_key("Étudiant test"))
TOTALS = ("total", "totals", "totaux", "effectif", "moyenne", "average")


@dataclass(frozen=True)
class Listed:
    row: Row
    person: Person  # with an empty id if the row has nothing that lasts
    number: str  # what stands for them in the platform's zip


@dataclass(frozen=True)
class Roster:
    table: Table
    platform: str  # "moodle" for a worksheet, "canvas" for a gradebook, or "" for any other list
    people: list[Listed]
    skipped: list[Remark]  # on each other row that holds something


def read_roster(upload: Upload) -> Roster:
    return roster_of(read_table(upload))


def platform_of(table: Table) -> str:
    headings = {"".join(words(cell)) for cell in table.header.cells}
    if "id" in headings and ("sisloginid" in headings or points_possible(table)):
        return "canvas"
    found = [PARTICIPANT.fullmatch(row.text(_identifier(table))) for row in table.rows]
    prefixes = [match[1].casefold() for match in found if match]
    if prefixes.count("participant") > len(found) / 2:
        return "moodle"
    # In another language: one word before every number, and a worksheet's width.
    is_uniform = len(prefixes) == len(found) and len(set(prefixes)) == 1
    is_foreign = all(table.column(m) is None for m in ("account", "last_name", "full_name"))
    return "moodle" if is_uniform and is_foreign and len(table.header.cells) >= 8 else ""


def points_possible(table: Table) -> Row | None:
    labelled = (row for row in table.rows if "points possible" in map(_plain, row.cells))
    return next(labelled, None)


def roster_of(table: Table) -> Roster:
    platform = platform_of(table)
    meanings = "account", "id", "number", "email", "first_name", "last_name", "full_name"
    columns = {meaning: table.column(meaning) for meaning in meanings}
    if columns["email"] is None:
        columns["email"] = _addresses(table, columns["account"], columns["id"])
    if platform == "moodle":
        columns |= {"id": _identifier(table), "account": None, "number": None}
        if columns["full_name"] is None and columns["email"] == 2:
            columns["full_name"] = 1
    if all(columns[meaning] is None for meaning in meanings[:4]) or "@" in "".join(
        table.header.cells
    ):
        raise table.error(
            table.header,
            f"no heading says who each student is: {' | '.join(table.header.cells)[:200]}. "
            "Head a column 'email', 'username', 'id' or 'student number'.",
        )
    found, skipped = [], []
    for row in table.rows:
        values = {meaning: cell_value(row.text(column)) for meaning, column in columns.items()}
        if platform == "canvas" and (not values["id"] and not values["account"]):
            continue  # points possible, and posting policies
        if listed := _person_in(table, row, platform, values):
            found.append(listed)
        else:
            shown = " ".join(filter(None, map(row.text, range(len(row.cells)))))[:60]
            skipped.append(Remark(RemarkKind.ROW_OF_NO_ONE, line=row.line, text=shown))
    _require_distinct(table, found)
    return Roster(table, platform, found, skipped)


def _person_in(table: Table, row: Row, platform: str, values: dict[str, str]) -> Listed | None:
    label = row.first_text
    # An anonymous worksheet has nothing but "Participant 11".
    is_alone = sum(map(bool, values.values())) == 1 and len(row.cells) > 1 and platform != "moodle"
    if label.startswith("#") or _plain(label) in TOTALS or (is_alone and _is_prose(values)):
        return None
    first, last = _names(values)
    address = EMAIL.fullmatch(values["email"])
    if values["email"] and not address:
        raise table.error(row, f"'{values['email']}' is not an e-mail address. Correct it.")
    email, number = address[1].lower() if address else "", ""
    if platform == "moodle":
        if not (participant := PARTICIPANT.fullmatch(values["id"])):
            return None
        id_, number = email, participant[2]
    elif platform == "canvas":
        if name_key(f"{first} {last}") in TEST_STUDENT and not values["number"]:
            return None
        number = values["id"]
        if not number.isdecimal():
            raise table.error(row, f"'{number}' is not a Canvas ID. Download the file again.")
        id_ = values["account"] or email or values["number"] or f"canvas-{number}"
    elif not (id_ := values["account"] or values["id"] or email or values["number"]):
        return None
    if EMAIL.fullmatch(id_):
        id_, email = id_.lower(), email or id_.lower()
    if ROUNDED.fullmatch(id_):
        raise table.error(row, f"a spreadsheet has rounded an id to {id_}. Format it as text.")
    if id_ and not is_usable_id(id_):
        raise table.error(row, f"'{id_}' cannot be a student's id, as it cannot name a folder.")
    person = Person(
        id_, first, last, email, number if platform == "canvas" else "", values["number"]
    )
    return Listed(row, person, number)


def _names(values: dict[str, str]) -> tuple[str, str]:
    """A name in one piece is not split, unless a comma says where."""
    if values["first_name"]:
        return values["first_name"], values["last_name"] or values["full_name"]
    last, _, first = (values["full_name"] or values["last_name"]).partition(", ")
    return first, last


def _require_distinct(table: Table, found: list[Listed]) -> None:
    seen: dict[tuple[str, str], Listed] = {}
    for listed in found:
        person = listed.person
        for kind, key in {
            "id": person.id,
            "address": person.email,
            "number": listed.number,
        }.items():
            other = seen.setdefault((kind, key.casefold()), listed)
            if key and (other.person, other.number) != (person, listed.number):
                problem = f"the {kind} {key} is on line {other.row.line} too, for someone else."
                raise table.error(listed.row, f"{problem} Correct one of them.")


def _identifier(table: Table) -> int:
    return table.column("id") or 0


def _addresses(table: Table, *taken: int | None) -> int | None:
    """The one column of e-mail addresses, whatever its heading."""
    found = [
        column
        for column in range(len(table.header.cells))
        if column not in taken
        and sum(bool(EMAIL.fullmatch(row.text(column))) for row in table.rows) > len(table.rows) / 2
    ]
    return found[0] if len(found) == 1 else None


def cell_value(text: str) -> str:
    """Without a spreadsheet's number format, or what keeps it from computing the cell."""
    text = re.sub(r'^="(.*)"$', r"\1", text)
    text = re.sub(r"^'(?=[-=+@\d])", "", text)
    if whole := WHOLE_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", whole[1])
    return text if words(text) and text.casefold() not in ("n/a", "#n/a") else ""


def _is_prose(values: dict[str, str]) -> bool:
    return any(" " in value for value in values.values())


def _plain(text: str) -> str:
    return " ".join(words(text))
