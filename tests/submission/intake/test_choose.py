"""Which of a student's files are used, and what the student is told about the others."""

from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.submission.intake.choose import take_in
from ml_lab.submission.intake.student_file import SubmittedFile
from tests.helpers.made_up_course import filled, make_course


def test_each_notebook_that_is_left_out_gets_one_note(tmp_path):
    originals = load_assignment(make_course(tmp_path), "sums", personal_settings=False).originals
    handed_in = [
        SubmittedFile("sums.ipynb", notebook_bytes(filled(tmp_path))),
        SubmittedFile("old_final.ipynb", refusal="it is larger than 50 MB"),
        SubmittedFile("final.ipynb", b""),
        SubmittedFile("unrelated.ipynb", b'{"cells": []}'),
    ]
    assert take_in(handed_in, originals, []).notes == [
        "old_final.ipynb was refused: it is larger than 50 MB.",
        "final.ipynb was left out: it is empty.",
    ]


def test_files_next_to_the_notebook_are_kept_if_their_names_are_valid(tmp_path):
    originals = load_assignment(make_course(tmp_path), "sums", personal_settings=False).originals
    valid = ["helper.py", "aux.py", "data/données 1.csv"]
    invalid = ["why?.py", "a:b/c.csv", "line\nbreak.py", "é" * 100]
    handed_in = [SubmittedFile("my work /sums.ipynb", notebook_bytes(filled(tmp_path))), SubmittedFile("outside.py")]
    handed_in += [SubmittedFile(f"my work /{name}") for name in valid + invalid]
    assert list(take_in(handed_in, originals, []).own_files) == valid
