from pgmlab.cluster.course_copy import course_files
from pgmlab.course.read_only import read_only_folders
from pgmlab.files import write_folder


def test_a_copy_holds_the_shared_data_but_not_what_a_link_in_it_leads_to(tmp_path):
    root, outside = tmp_path / "course", tmp_path / "sets"
    sent = {
        "course.toml": f"[sandbox]\nread_only = ['data', '{outside}']".encode(),
        "data/.labels": b"1",
        "graders/a/criteria.py": b"2",
        "source/a/a.ipynb": b"3",
    }
    write_folder(root, sent | {"submitted/ann/a/a.ipynb": b"4"})
    write_folder(outside, {"large": b"5"})
    (root / "data" / "link").symlink_to(root / "source" / "a" / "a.ipynb")
    assert course_files(root) == sent

    write_folder(tmp_path / "copy", sent)
    assert list(read_only_folders(tmp_path / "copy").values()) == [tmp_path / "copy/data", outside]
