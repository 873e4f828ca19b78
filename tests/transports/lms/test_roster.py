import openpyxl
import pytest

from pgmlab.errors import UserError
from pgmlab.transports.lms.roster import read_roster
from pgmlab.transports.lms.table import Upload
from tests.transports.lms.samples import (
    ABSENT,
    CANVAS,
    FRENCH,
    MARIE,
    NAMESAKE,
    ROSTER,
    ZOE,
    cells,
    saved,
)

CLASS = [
    (MARIE, "Marie Dupont"),
    (NAMESAKE, "Marie Dupont"),
    (ZOE, "Zoé Le Goff-Müller"),
    (ABSENT, "Noël N'Diaye"),
]
SAVED_AS = {
    "clean": ROSTER,
    "commas": ROSTER.replace(";", ","),
    "tabs": ROSTER.replace(";", "\t"),
    "old Mac": ROSTER.replace("\n", "\r"),
    "titles": f"sep=;\nM2, liste des inscrits, 2027\n;;;\n{ROSTER};;;\nTotal;4;;\n",
    "padded": ROSTER.replace(";", "\xa0; ").replace("zoe@", "\u200bZOE@"),
    "empty columns": "".join(f";{line};;\n" for line in ROSTER.splitlines()),
    "pasted twice": ROSTER + ROSTER,
    "unknown heading": ROSTER.replace("Courriel", "Contact"),
    "Moodle participants": ROSTER.replace(
        "Nom;Prénom;N° étudiant;Courriel", "Last name;First name;ID number;Email address"
    ),
    "Moodle worksheet": FRENCH,
    "Canvas": CANVAS,
}


def people(path):
    found = dict.fromkeys(listed.person for listed in read_roster(Upload.of(path)).people)
    return [(person.id, person.name) for person in found]


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_same_class(tmp_path, way):
    assert people(saved(tmp_path, SAVED_AS[way])) == CLASS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_excels_encodings(tmp_path, encoding):
    assert people(saved(tmp_path, ROSTER, encoding=encoding)) == CLASS


@pytest.mark.parametrize(
    "number", ["21004512.0", "21\u202f004\u202f512", "'21004512", '="21004512"']
)
def test_a_formatted_student_number_is_the_same_id(tmp_path, number):
    path = saved(tmp_path, f"id;name\n{number};Roy\n-----;\n")
    assert people(path) == [("21004512", "Roy")]


def test_a_workbook_keeps_the_zeros_of_student_numbers(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    tab = workbook.create_sheet("M2")
    for last, first, number, _ in cells(ROSTER, ";"):
        tab.append([last, first, float(number) if number.isdigit() else number])
        tab.cell(tab.max_row, 3).number_format = "0000"
    workbook.save(tmp_path / "class.xlsx")
    assert people(tmp_path / "class.xlsx") == [
        (f"002{n}", name) for n, (_, name) in enumerate(CLASS, 1)
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Nom;Prénom\nDupont;Marie\n", "no heading says who"),
        (ROSTER.partition("\n")[2], "no heading says who"),
        (ROSTER.replace(ZOE, MARIE), "line 4: .* on line 2 too"),
        (ROSTER.replace(ZOE, "zoe at example"), "line 4: .* not an e-mail"),
        (ROSTER.replace("Le Goff", '"Le Goff'), "line 4: a quotation mark"),
        ("name,id\nSmith, Jr.,s1\n", "line 2: there are more cells"),
        ("id;name\n2,1E+11;Dupont\n", "rounded"),
        ("id,name\n../x,Dupont\n", "cannot name a folder"),
        ("email,email\na@example.org,b@example.org\n", "two columns"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        people(saved(tmp_path, text))


def test_a_second_list_updates_and_removes_no_one(pgmlab, tmp_path):
    assert "4 new" in pgmlab("roster", saved(tmp_path, ROSTER))
    assert "4 unchanged" in pgmlab("roster", saved(tmp_path, FRENCH))
    told = pgmlab("roster", saved(tmp_path, f"id,first_name,last_name,email\nz,Zoé,Roy,{ZOE}\n"))
    assert "0 new, 1 updated" in told
    assert f"kept: {NAMESAKE}, {MARIE}, {ABSENT}" in told
    assert "Zoé Roy" in pgmlab("roster")
