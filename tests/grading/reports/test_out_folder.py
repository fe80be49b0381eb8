"""One assignment's results never replace another's."""

from dataclasses import replace

import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradebook.record import Record
from ml_lab.grading.reports.out_folder import OutFolder
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.result import Result
from tests.helpers.made_up_course import make_course


@pytest.fixture
def sums(tmp_path):
    return load_assignment(make_course(tmp_path), "sums", personal_settings=False)


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_folder_belongs_to_the_assignment_that_first_wrote_there(tmp_path, sums, is_finished):
    out = OutFolder(tmp_path / "out")
    out.claim(sums, dict)
    out.write("grades.csv", b"")
    if is_finished:
        out.finish(keep=())
    with pytest.raises(UserError, match=r"holds the results of made_up/sums\. Give --out another folder for products"):
        OutFolder(tmp_path / "out").claim(replace(sums, name="products"), dict)
    OutFolder(tmp_path / "out").claim(sums, pytest.fail)


@pytest.mark.parametrize(("title", "score"), [("Products", 6.0), ("Sums", 3.0)])
def test_the_releases_folder_is_told_by_its_title_and_its_scores(tmp_path, sums, title, score):
    def claim(title, score):
        page = f"<title>Class report: {title}</title>".encode()
        write_files(tmp_path / "out", {"report.html": page, "grades.csv": b"student,auto_score\nann,6\nbo,\n"})
        OutFolder(tmp_path / "out").claim(sums, lambda: {"ann": Record(Result({"sums/t": Verdict(score, "")}))})

    with pytest.raises(UserError, match="holds the results of"):
        claim(title, score)
    claim("Sums", 6.0)


@pytest.mark.parametrize("journal", [b"", b"\0\xff", b'[1, 2, 3]\n{"owner": 1}\n["\\u0000", "", ""]'])
def test_after_damage_to_the_journal_no_file_is_lost(tmp_path, sums, journal):
    write_files(tmp_path / "out", {".ml-lab-marks.jsonl": journal, "upload.csv": b"old", "report.html": b""})
    out = OutFolder(tmp_path / "out")
    out.claim(sums, dict)
    out.write("upload.csv", b"new")
    out.finish(keep=())
    assert (tmp_path / "out/upload.kept-1.csv").read_bytes() == b"old"
    assert "upload.kept-1.csv" in out.warnings[0]
