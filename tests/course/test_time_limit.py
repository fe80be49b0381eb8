"""The course's time limit, on its way to a student's folder."""

import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course import time_limit
from ml_lab.course.settings import load_settings


@pytest.mark.parametrize(
    ("config", "seconds"),
    [
        ("", 30),
        ("c.ExecutePreprocessor.timeout = 7", 7),
        ("c.NotebookClient.timeout = 8", 8),
        ("c.Execute.timeout = 9; c.ExecutePreprocessor.timeout = 7", 9),
        ("c.Execute.timeout = -1", 3600),
        ("c.Execute.timeout = None", 3600),
    ],
)
def test_a_student_gets_the_limit_of_the_course(tmp_path, config, seconds):
    (tmp_path / "nbgrader_config.py").write_text(config)
    settings = load_settings(tmp_path)
    write_files(tmp_path, {time_limit.STUDENTS_COPY: time_limit.students_copy(settings)})
    assert time_limit.from_students_folder(tmp_path) == time_limit.from_config(settings) == seconds


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"format": 2, "seconds": 5}', b'{"format": 1, "seconds": 0}']
)
def test_a_damaged_copy_is_refused_by_name(tmp_path, content):
    write_files(tmp_path, {time_limit.STUDENTS_COPY: content})
    with pytest.raises(UserError, match=r"time_limit\.json is damaged"):
        time_limit.from_students_folder(tmp_path)
