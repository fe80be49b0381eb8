"""The commands under what Windows and macOS impose. The workflow also runs this file on those systems."""

import os
import subprocess
import sys
import zipfile

import pytest

from ml_lab.cli import app
from ml_lab.course.notebooks import notebook_bytes
from tests.helpers.made_up_course import filled, make_course, sheet, sums
from tests.helpers.notebooks import cell, completed, save

pytestmark = pytest.mark.slow

MAIN = "import runpy; runpy.run_module('ml_lab', run_name='__main__')"
WITHOUT_TYPER = "import sys; sys.modules['typer'] = None; "
# Windows has neither these modules nor a C library without a name. Only code that runs notebooks may need them.
WITHOUT_UNIX = (
    "import ctypes, sys; ctypes.CDLL = lambda name, *args, _load=ctypes.CDLL, **kw: _load(str(name), *args, **kw); "
    "sys.modules.update(dict.fromkeys(['py_landlock', 'pyseccomp'])); "
)


def ml_lab(*arguments, cwd, encoding="cp1252", status=0, prelude=""):
    """Run the command with its output in a legacy encoding, and return what it printed.

    Fail if ml_lab opens a text file in the locale's encoding, which differs from one system to another.
    """
    strict = ["-X", "warn_default_encoding", "-W", "always::EncodingWarning"]
    done = subprocess.run(
        [sys.executable, *strict, "-c", prelude + MAIN, *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONIOENCODING": encoding, "COLUMNS": "60"},
        capture_output=True,
        encoding=encoding,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    warned = [line for line in done.stderr.splitlines() if "EncodingWarning" in line]
    assert [line for line in warned if f"{os.sep}ml_lab{os.sep}" in line and "site-packages" not in line] == []
    return done.stdout + done.stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_every_command_prints_its_help(tmp_path, encoding):
    commands = [command.callback.__name__ for command in app.registered_commands]
    assert "gradescope" in commands
    assert "gradescope" in ml_lab("--help", cwd=tmp_path, encoding=encoding)
    for command in commands:
        assert "--verbose" in ml_lab(command, "--help", cwd=tmp_path, encoding=encoding)


def test_a_missing_argument_is_named(tmp_path):
    assert "Missing argument" in ml_lab("check", cwd=tmp_path, status=2)


def test_a_refusal_names_a_file_that_the_encoding_cannot_spell(tmp_path):
    assert r"\u0141ukasz.ipynb does not exist" in ml_lab("check", "Łukasz.ipynb", cwd=tmp_path, status=2)


@pytest.mark.parametrize(("encoding", "prelude"), [("cp437", ""), ("cp1252", WITHOUT_TYPER)], ids=["typer", "plain"])
def test_check_passes_the_right_answers_and_quotes_the_wrong_one(tmp_path, encoding, prelude):
    work = completed("ridge_lasso")
    cell(work, "elastic_net").source += "\n\ndef elastic_net(*args, **kwargs):\n    return λ * 2"
    save(work, tmp_path / "my work" / "Zoë's.ipynb")
    printed = ml_lab("check", "Zoë's.ipynb", cwd=tmp_path / "my work", encoding=encoding, status=1, prelude=prelude)
    assert "pass  ridge_visible" in printed
    assert "FAIL  elastic_net_visible" in printed
    assert r"\u03bb" in printed


@pytest.mark.parametrize("separate", [True, False], ids=["with the checker", "in a kernel"])
def test_grade_gives_each_student_their_marks(tmp_path, separate):
    root = make_course(tmp_path / "Zoë's course", sums=sums(separate=separate))
    greek = "def total(x):\n    Σ = np.sum(x)\n    print('Σ →', Σ)\n    return Σ"
    with zipfile.ZipFile(root / "class.zip", "w") as archive:  # these students are made up
        archive.writestr("Zoë.ipynb", notebook_bytes(filled(root, total=greek)))
        archive.writestr("李.ipynb", notebook_bytes(filled(root, total="def total(x):\n    while True: pass")))
        archive.writestr("Łukasz.ipynb", "not a notebook")
    for _ in range(2):  # the second run replaces the files of the first
        printed = ml_lab("grade", "sums", "class.zip", "--auto-only", "--timeout", "5", "--force", "-v", cwd=root)
    assert r"\u0141ukasz" in printed
    rows = sheet(root / "marks" / "sums" / "grades.csv")
    assert {name: (row["status"], row["total"]) for name, row in rows.items()} == {
        "Zoë": ("graded", "6"),
        "李": ("graded", "3"),
        "Łukasz": ("unreadable", ""),
    }
    assert "Σ →" in (root / "marks" / "sums" / "feedback" / "Zoë.html").read_text(encoding="utf-8")


def test_the_gradescope_zip_is_for_linux_wherever_it_is_made(tmp_path):
    make_course(tmp_path)
    assert r"\u03a9.zip" in ml_lab("gradescope", "sums", "--out", "Ω.zip", cwd=tmp_path, prelude=WITHOUT_UNIX)
    with zipfile.ZipFile(tmp_path / "Ω.zip") as archive:
        assert "ml_lab/grading/gradescope/run.py" in [entry.orig_filename for entry in archive.infolist()]
        assert b"py-landlock" in archive.read("requirements.txt")
        for script in ("setup.sh", "run_autograder"):
            assert b"\r" not in archive.read(script)
            assert (archive.getinfo(script).create_system, archive.getinfo(script).external_attr >> 16) == (3, 0o100755)
