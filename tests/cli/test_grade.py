"""An instructor's mistakes at the command line, and files that must be refused without being unpacked."""

import sys
import zipfile

import pytest

from ml_lab.cli import main
from tests.helpers.made_up_course import make_course, sheet


def ml_lab(monkeypatch, capsys, folder, *arguments):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", ["ml-lab", "grade", *arguments])
    with pytest.raises(SystemExit) as stopped:
        main()
    return stopped.value.code, capsys.readouterr()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sumz", "Did you mean sums?"),
        ("sums", "no submissions"),
        ("sums nowhere", "does not exist"),
        ("sums nbgrader_config.py", "not a zip"),
        ("sums .", "holds the course itself"),
        ("sums --jobs 0", "--jobs"),
        ("sums --timeout nan", "--timeout"),
        ("sums --memory 12", "500M or 2G"),
        ("sums --grace 1h", "needs a due date"),
        ("sums --column x", "--roster"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_trace(tmp_path, monkeypatch, capsys, arguments, cause):
    status, printed = ml_lab(monkeypatch, capsys, make_course(tmp_path), *arguments.split())
    assert (status, printed.err.count("\n")) == (2, 1)
    assert cause in printed.err
    assert {path.name for path in tmp_path.iterdir()} == {"source", "nbgrader_config.py"}


def test_bad_entries_are_refused_by_name_and_names_stay_text(tmp_path, monkeypatch, capsys):
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in [("../up.ipynb", "{}"), (link, "x"), ("huge.ipynb", bytes(51 * 2**20))]:
            archive.writestr(name, content)
        archive.writestr("=1+1.ipynb", "")
        archive.writestr("<script>.ipynb", "")
    status, printed = ml_lab(monkeypatch, capsys, make_course(tmp_path / "course"), "sums", "../in.zip")
    rows = sheet(tmp_path / "course/marks/sums/grades.csv")
    assert (status, {row["status"] for row in rows.values()}) == (0, {"unreadable"})
    assert "up.ipynb was refused" in printed.out
    assert "larger than 50 MB" in rows["huge"]["notes"]
    assert "a link" in rows["link"]["notes"]
    assert rows["'=1+1"]["notes"].startswith("'=")
    assert "<script" not in (tmp_path / "course/marks/sums/report.html").read_text()


def test_an_extensions_sheet_among_the_submissions_is_no_student(tmp_path, monkeypatch, capsys):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ada.ipynb").write_text("")
    (tmp_path / "in/extensions.csv").write_text("student,due\nada,2d\n")
    flags = ["--due", "2026-10-01 23:59", "--timezone", "UTC", "--extensions", "../in/extensions.csv"]
    ml_lab(monkeypatch, capsys, make_course(tmp_path / "course"), "sums", "../in", *flags)
    assert list(sheet(tmp_path / "course/marks/sums/grades.csv")) == ["ada"]


def test_verbose_adds_the_steps_and_the_traceback_and_only_for_that_run(tmp_path, monkeypatch, capsys):
    _, verbose = ml_lab(monkeypatch, capsys, make_course(tmp_path), "sums", "nowhere", "-v")
    _, plain = ml_lab(monkeypatch, capsys, tmp_path, "sums", "nowhere")
    assert "Each cell may run for 30 s." in verbose.err
    assert "Traceback" in verbose.err
    assert plain.err.splitlines() == verbose.err.splitlines()[-1:]
