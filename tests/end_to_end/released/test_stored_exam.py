"""An exam stored by commit a9c626e still opens whole. The sample is from `ml-lab exam midterm --chapters 3 --minutes 19
--versions 1`, and has a question of every kind.
"""

import json
from pathlib import Path

from ml_lab._support.files import write_files
from ml_lab.course.exams.exam import swap_questions


def test_a_swap_keeps_every_other_question_as_it_was_stored(course):
    sample = Path(__file__).with_name("a9c626e_exam.json").read_bytes()
    write_files(course.root, {"exams/midterm/exam.json": sample})
    before = json.loads(sample)
    swap = f"1={before['questions'][0][0]['family']}"
    after = json.loads(swap_questions(course, "resit", "midterm", [swap])[0].record())
    assert after["questions"].pop(0)[0]["family"] == before["questions"].pop(0)[0]["family"]
    assert after == before | {"name": "resit"}
