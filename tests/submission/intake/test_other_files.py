"""No file that may hold a student's work is dropped in silence, and ordinary files raise no doubt."""

import json

import pytest

from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.submission.intake.choose import take_in
from ml_lab.submission.intake.files import Entry
from ml_lab.submission.intake.student_file import SubmittedFile, read_files
from tests.helpers.made_up_course import filled, make_course
from tests.helpers.troubles import zipped

GIVEN = {"task.pdf": b"%PDF task", "data.zip": zipped([("about.txt", "Made up.")]), "big.bin": b"large"}
PROSE = json.dumps({"cells": [{"cell_type": "markdown", "source": "Because it commutes."}]}).encode()
TOO_LARGE = "it is larger than 50 MB"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"))
    return root, load_assignment(root, "sums", personal_settings=False).originals


def work(course, name="hw/sums.ipynb", order=(0, 0), **answers):
    return SubmittedFile(name, notebook_bytes(filled(course[0], **answers)), order=order)


def other(name, content=b"x", refusal="", order=(0, 0)):
    return SubmittedFile(name, b"" if refusal else content, refusal, order)


@pytest.mark.parametrize(
    ("file", "stored"),
    [
        (other("hw/answers.pdf"), "answers.pdf"),
        (other("hw/photos/IMG_1.HEIC"), "photos/IMG_1.HEIC"),
        (other("hw/answers.docx", zipped([("word/document.xml", "")])), "answers.docx"),
        (other("answers.txt"), "also-handed-in/answers.txt"),
        (other("hw/why?.pdf"), "also-handed-in/hw_why_.pdf"),
        (other("hw/task.pdf", b"%PDF filled in"), "also-handed-in/hw_task.pdf"),
        (other("hw/written.ipynb", PROSE), "also-handed-in/hw_written.ipynb"),
    ],
)
def test_a_document_is_kept_for_the_marker(course, file, stored):
    intake = take_in([work(course), file], course[1], [], GIVEN)
    assert (intake.documents, intake.own_files[stored], intake.unsettled) == ([stored], file.content, [])
    assert stored in intake.notes[0]


def test_ordinary_files_raise_nothing(course):
    files = [other(f"hw/{name}", content) for name, content in GIVEN.items()]
    files += [other("hw/big.bin", refusal=TOO_LARGE), other("hw/own.zip", zipped([("a.csv", "1")]))]
    files += [other(f"hw/{name}") for name in ("plot.png", "table.csv", "requirements.txt")]
    files += [other(f"hw/{name}", b"def total(x): return 6") for name in ("helper.py", "export.py")]
    code = "from helper import total\nopen('plot.png'), open('own.zip')"
    intake = take_in([work(course, total=code), *files], course[1], [], GIVEN)
    assert (intake.documents, intake.unsettled) == ([], [])
    assert {"own.zip", "data.zip", "plot.png", "helper.py"} <= set(intake.own_files)


@pytest.mark.parametrize(
    ("answers", "file"),
    [
        ({}, other("hw/final.ipynb", b'{"cells": [')),
        ({}, other("hw/sums.ipynb", b"", order=(1, 0))),
        ({}, other("hw/final.rar", b"Rar!")),
        ({}, other("hw/final.zip", b"PK cut short")),
        ({"total": ""}, other("hw/solution.py", b"def total(x):\n    return sum(x)")),
        ({"total": "from helper import total"}, other("helper.py")),
        ({"total": "total = np.load('w.npy').dot"}, other("hw/w.npy", refusal=TOO_LARGE)),
        ({"double": "", "total": "", "why": ""}, other("hw/export.html")),
    ],
)
def test_work_that_may_be_in_another_file_is_a_doubt(course, answers, file):
    [doubt] = take_in([work(course, **answers), file], course[1], [], GIVEN).unsettled
    assert file.name.rpartition("/")[2] in doubt
    assert "run this again" in doubt


def test_a_damaged_attempt_that_was_replaced_is_no_doubt(course):
    assert take_in([other("sums.ipynb", b"{"), work(course, order=(1, 0))], course[1], []).unsettled == []


@pytest.mark.parametrize(
    ("name", "order", "answers", "is_doubt"),
    [
        ("b.ipynb", (0, 0), {"total": "total = sum"}, True),  # nothing tells which is the latest
        ("a (1).ipynb", (0, 0), {"total": "total = sum"}, False),
        ("b.ipynb", (0, 1), {"total": ""}, True),  # the answers are spread over the files of one upload
        ("b.ipynb", (1, 1), {"total": ""}, False),
    ],
)
def test_a_choice_between_notebooks_is_a_doubt_unless_one_is_clearly_the_later(course, name, order, answers, is_doubt):
    files = [work(course, "a.ipynb"), work(course, name, order, **answers)]
    assert bool(take_in(files, course[1], []).unsettled) == is_doubt


def test_canvas_attachment_numbers_do_not_tell_which_notebook_was_meant(course):
    draft = work(course, "old_draft.ipynb", (0, 9002), total="def total(x):\n    return 0")
    [doubt] = take_in([work(course, "sums.ipynb", (0, 9001)), draft], course[1], []).unsettled
    assert "sums.ipynb has answers that are not in old_draft.ipynb" in doubt


def test_the_latest_module_is_used_under_the_name_that_the_code_imports(course):
    files = [other("hw/helper-1.py", b"new", order=(2, 0)), other("hw/helper-1.py", b"the old one", order=(1, 0))]
    intake = take_in([work(course, total="from helper import total"), *files], course[1], [])
    assert intake.own_files["helper.py"] == b"new"


@pytest.mark.parametrize(("content", "later"), [(b"first", []), (b"mended", ["second upload"])])
def test_a_module_that_is_changed_after_the_notebook_came_in_counts_for_lateness(course, content, later):
    again = SubmittedFile("hw/helper.py", content, order=(1, 0), handed_in_as="second upload")
    files = [work(course, total="from helper import total"), other("hw/helper.py", b"first"), again]
    assert take_in(files, course[1], []).later_files == later


@pytest.mark.parametrize(("modified", "doubts"), [(100.0, 0), (900.0, 1)])
def test_a_notebook_that_is_too_large_is_a_doubt_unless_it_is_the_older(course, modified, doubts):
    content = work(course).content
    entries = [Entry("a.ipynb", 500.0, len(content), lambda: content), Entry("b.ipynb", modified, 10**9, bytes)]
    assert len(take_in(read_files(entries), course[1], []).unsettled) == doubts
