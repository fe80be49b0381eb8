"""The course's time limit, on its way to a student's folder."""

import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course import time_limit


@pytest.mark.parametrize(
    ("config", "seconds"),
    [
        ({}, 30),
        ({"ExecutePreprocessor": {"timeout": 7}}, 7),
        ({"ExecutePreprocessor": {"timeout": 7}, "Execute": {"timeout": 9}}, 9),
        ({"Execute": {"timeout": -1}}, 3600),
        ({"Execute": {"timeout": None}}, 3600),
    ],
)
def test_a_student_gets_the_limit_of_the_course(tmp_path, config, seconds):
    write_files(tmp_path, {time_limit.STUDENTS_COPY: time_limit.students_copy(config)})
    assert time_limit.from_students_folder(tmp_path) == time_limit.from_config(config) == seconds


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"format": 2, "seconds": 5}', b'{"format": 1, "seconds": 0}']
)
def test_a_damaged_copy_is_refused_by_name(tmp_path, content):
    write_files(tmp_path, {time_limit.STUDENTS_COPY: content})
    with pytest.raises(UserError, match=r"time_limit\.json is damaged"):
        time_limit.from_students_folder(tmp_path)
