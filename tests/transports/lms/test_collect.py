import stat
import zipfile

import pytest

from pgmlab.errors import UserError
from pgmlab.record.submission_store import store_submission, stored_files
from tests.support import EX03
from tests.transports.lms.samples import (
    CANVAS,
    ENGLISH,
    FRENCH,
    MARIE,
    NAMESAKE,
    NOTEBOOK,
    ROSTER,
    WORK,
    ZOE,
    collected,
    moodle_files,
    saved,
    zipped,
)

BY_ADDRESS = {MARIE: b"first", NAMESAKE: b"second", ZOE: b"third"}
PARIS = ("--timezone", "Europe/Paris")


@pytest.fixture
def collect(pgmlab, tmp_path):
    def run(files, sheet=None, *options, fails=False):
        with_sheet = ["--sheet", saved(tmp_path, sheet)] if sheet else []
        return pgmlab(
            "collect", "ex03", zipped(tmp_path, files), *with_sheet, *options, fails=fails
        )

    return run


@pytest.mark.parametrize(("joint", "sheet"), [("/", FRENCH), ("_/", ENGLISH), ("_", FRENCH)])
def test_moodle_work_is_filed_by_address_with_its_time(course, collect, joint, sheet):
    assert "3 new" in collect(moodle_files(joint=joint), sheet, *PARIS)
    assert collected(course) == BY_ADDRESS
    assert collected(course, "timestamp.txt") == {
        MARIE: b"2027-01-15 22:41:00.000000 UTC",
        NAMESAKE: b"2027-01-15 23:30:00.000000 UTC",
        ZOE: b"2027-02-02 08:05:00.000000 UTC",
    }


def test_collecting_again_changes_nothing_even_without_the_sheet(course, collect):
    collect(moodle_files(), FRENCH, *PARIS)
    before = stored_files(course.root / "submitted")
    for sheet in (FRENCH, None):
        assert "0 new, 0 updated, 3 unchanged" in collect(moodle_files(), sheet)
    assert stored_files(course.root / "submitted") == before
    assert not (course.root / "replaced").exists()


def test_replaced_work_is_kept_and_an_old_download_does_not_undo_a_new_one(course, collect):
    collect(moodle_files(), FRENCH, *PARIS)
    collect(moodle_files(WORK | {101: b"better"}), FRENCH.replace("23:41", "23:55"))
    assert (course.root / "replaced" / MARIE / EX03 / "1" / NOTEBOOK).read_bytes() == b"first"
    assert "later work" in collect(moodle_files(), FRENCH)
    assert collected(course)[MARIE] == b"better"


def test_a_time_that_could_be_two_moments_is_not_recorded(course, collect):
    assert "--timezone" in collect(moodle_files(), FRENCH)
    assert collected(course, "timestamp.txt") == {}
    sheet = FRENCH.replace("mardi 2 février 2027,", "02/03/2027")
    assert "2 March or 3 February" in collect(moodle_files(), sheet, *PARIS)
    assert collected(course, "timestamp.txt").keys() == {MARIE, NAMESAKE}


def test_namesakes_stay_apart_until_a_sheet_says_who_they_are(course, pgmlab, collect, tmp_path):
    pgmlab("roster", saved(tmp_path, ROSTER))
    collect(moodle_files())
    assert collected(course) == {
        "marie-dupont-101": b"first",
        "marie-dupont-102": b"second",
        ZOE: b"third",
    }
    collect(moodle_files(), FRENCH)
    assert collected(course) == BY_ADDRESS


def test_what_matches_no_one_is_listed(course, collect):
    strays = {
        "notes.txt": b"",
        "Paul Roy_555_assignsubmission_file/a.ipynb": b"",
        "Groupe B_104_assignsubmission_file/a.ipynb": b"",
    }
    listed = collect(moodle_files() | strays, FRENCH).partition("NOT COLLECTED")[2]
    assert all(path in listed for path in strays)
    assert collected(course) == BY_ADDRESS


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (FRENCH.replace("Participant1", "Participant9"), "same assignment"),
        (CANVAS, "is not Moodle's"),
    ],
)
def test_the_wrong_sheet_collects_nothing(course, collect, sheet, cause):
    assert cause in collect(moodle_files(), sheet, fails=True)
    assert not course.submitters(EX03)


def test_canvas_names(course, collect):
    files = {
        f"dupontmarie_101_9001_{NOTEBOOK}": b"first",
        f"dupontmarie_LATE_102_9002_{EX03}-2.ipynb": b"second",
        f"legoffmüllerzoé_103_9003_{NOTEBOOK}": b"third",
        "legoffmüllerzoé_103_9004_x_101_assignsubmission_file_1_2_y.txt": b"hers",
    }
    assert f"{NAMESAKE} late" in collect(files, CANVAS)
    assert collected(course) == BY_ADDRESS
    assert collected(course, "x_101_assignsubmission_file_1_2_y.txt") == {ZOE: b"hers"}
    assert "3 unchanged" in collect(files)


def test_a_plain_folder_without_a_roster(course, pgmlab, tmp_path):
    folder = tmp_path / "work"
    (folder / "bob").mkdir(parents=True)
    for name in (f"alice_{NOTEBOOK}", f"bob/{NOTEBOOK}", NOTEBOOK, "README.txt"):
        (folder / name).write_text(name)
    (folder / "eve.ipynb").symlink_to(course.source(EX03) / NOTEBOOK)
    listed = pgmlab("collect", "ex03", folder).partition("NOT COLLECTED")[2]
    assert course.submitters(EX03) == ["alice", "bob"]
    assert all(name in listed for name in (NOTEBOOK, "README.txt", "eve.ipynb"))


@pytest.mark.parametrize("path", ["{}_2027_01_em.ipynb", "{}/tp_2027_01_em.ipynb"])
def test_dated_names_are_not_read_as_canvas(course, collect, path):
    collect({path.format(student): student for student in ("alice", "bob")})
    assert [student.partition("_")[0] for student in course.submitters(EX03)] == ["alice", "bob"]


def test_another_assignments_download_is_pointed_out(collect):
    collect(moodle_files(), FRENCH)
    other = {path.replace("_10", "_90"): b"other" for path in moodle_files()}
    assert "WARNING" in collect(other, FRENCH.replace("Participant1", "Participant9"))


def test_a_zipped_folder_is_matched_with_the_roster(course, collect):
    names = "LE GOFF MULLER Zoe", "Dupont Marie", NAMESAKE, "stranger"
    listed = collect({f"class/{name}.ipynb": b"" for name in names}, ROSTER)
    assert course.submitters(EX03) == [NAMESAKE, ZOE]
    assert f"{MARIE} or {NAMESAKE}" in listed
    assert "stranger.ipynb: it matches no student" in listed


def test_bad_entries_are_listed_and_write_nothing(course, collect, tmp_path):
    folder = "Marie Dupont_101_assignsubmission_file"
    link = zipfile.ZipInfo(f"{folder}/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    paths = (
        f"{folder}/../../../out",
        f"{folder}\\..\\..\\out",
        str(tmp_path / "out"),
        f"{folder}/{'n' * 300}",
    )
    files = dict.fromkeys([*paths, link], b"x") | {f"{folder}/timestamp.txt": b"2001-01-01"}
    told = collect(moodle_files() | files, FRENCH)
    assert (told.count("path that is not allowed"), told.count("is a link")) == (4, 1)
    assert not list(tmp_path.rglob("out"))
    assert stored_files(course.submitted(MARIE, EX03)).keys() == {
        NOTEBOOK,
        "handed-in-timestamp.txt",
    }


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("big", 101 * 2**20, "larger than 100 MB"), (f"{NOTEBOOK}/inside", 1, "same name")],
)
def test_work_is_collected_whole_or_not_at_all(course, collect, name, size, cause):
    extra = {f"Marie Dupont_101_assignsubmission_file/{name}": bytes(size)}
    assert cause in collect(moodle_files() | extra, FRENCH)
    assert course.submitters(EX03) == [NAMESAKE, ZOE]


def test_a_garbled_name_is_matched_by_number_and_a_cut_zip_is_refused(course, pgmlab, tmp_path):
    path = zipped(
        tmp_path, {f"Zo## Le Goff-M%%ller_103_assignsubmission_file/{NOTEBOOK}": b"third"}
    )
    whole = path.read_bytes().replace(b"Zo##", "Zoé".encode()).replace(b"M%%l", "Mül".encode())
    path.write_bytes(whole)  # UTF-8 without the flag that says so, as macOS writes it
    pgmlab("collect", "ex03", path, "--sheet", saved(tmp_path, FRENCH))
    assert collected(course) == {ZOE: b"third"}
    path.write_bytes(whole[:100])
    assert "Download it again" in pgmlab("collect", "ex03", path, fails=True)


@pytest.mark.parametrize(("student", "file"), [("..", "a"), ("a/b", "a"), ("a", "../b")])
def test_storing_stays_in_the_students_folder(course, student, file):
    with pytest.raises(UserError):
        store_submission(course, student, EX03, {file: b""})
