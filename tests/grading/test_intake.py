"""What a student is told about the files that were not graded."""

from ml_lab._notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.intake import File, take_in
from tests.grading.kit import filled, make_course


def test_each_notebook_that_is_left_out_gets_one_note(tmp_path):
    originals = load_assignment(make_course(tmp_path), "sums", personal_settings=False).originals
    handed_in = [
        File("sums.ipynb", notebook_bytes(filled(tmp_path))),
        File("old_final.ipynb", refusal="it is larger than 50 MB"),
        File("final.ipynb", b""),
        File("unrelated.ipynb", b'{"cells": []}'),
    ]
    assert take_in(handed_in, originals, []).notes == [
        "old_final.ipynb was refused: it is larger than 50 MB.",
        "final.ipynb was left out: it is empty.",
    ]
