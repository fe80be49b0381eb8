"""What is stored beside a graded notebook."""

import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradebook.autograded_folder import (
    damaged_files,
    folder_contents,
    replace_folder,
    require_own_folders,
)
from tests.helpers.made_up_course import make_course


def test_no_file_of_a_students_takes_the_place_of_ours_or_leaves_the_folder(tmp_path):
    make_course(tmp_path)
    write_files(tmp_path, {"source/sums/data.csv": b"1", "submitted/ann/sums/timestamp.txt": b"real"})
    ours = {"sums.ipynb": b"graded", ".handed-in/sums.ipynb": b"as it came"}
    fine = {"plot.png": b"", "out/a.txt": b"", "out/more.ipynb": b""}
    bad = ["timestamp.txt", "Timestamp.TXT", "timestamp.txt/x", "SUMS.ipynb", "other.ipynb", "sums.ipynb/x", "../up"]
    bad += ["/root", ".handed-in/x", "out", "plot.png/x", "PLOT.png", "a//b", "nul\0", "\udc80", "é" * 200]
    assignment = load_assignment(tmp_path, "sums", personal_settings=False)
    contents = folder_contents(assignment, "ann", ours | fine | dict.fromkeys(bad, b"forged"))
    assert contents == ours | fine | {"data.csv": b"1", "timestamp.txt": b"real"}


def test_stale_files_go_and_links_are_not_followed(tmp_path):
    folder = tmp_path / "sums"
    write_files(tmp_path, {"sums/old/plot.png": b"", "elsewhere/kept": b"mine"})
    (folder / "out").symlink_to(tmp_path / "elsewhere")
    fingerprints = replace_folder(folder, {"sums.ipynb": b"{}", "old": b"1", "out/kept": b"theirs"})
    files = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"sums/sums.ipynb": b"{}", "sums/old": b"1", "sums/out/kept": b"theirs", "elsewhere/kept": b"mine"}

    assert damaged_files(folder, fingerprints) == []
    write_files(folder, {"sums.ipynb": b"[]", "old": b""})
    (folder / "out/kept").unlink()
    assert damaged_files(folder, fingerprints) == list(fingerprints)


def test_a_layout_in_which_graded_work_would_replace_the_submissions_is_refused(tmp_path):
    assignment = load_assignment(make_course(tmp_path), "sums", personal_settings=False)
    require_own_folders(assignment)
    assignment.directory.autograded_directory = "submitted"
    with pytest.raises(UserError, match="no folder of its own"):
        require_own_folders(assignment)
