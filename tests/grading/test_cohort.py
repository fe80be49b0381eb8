from pathlib import Path

import pytest

from ml_lab._support.errors import UserError
from ml_lab.grading.cohort import _key, _require_distinct_folders


@pytest.mark.parametrize(
    ("student_id", "key"),
    [
        ("aquill", "aquill"),
        ("Zoë O Neil", "Zoë O Neil"),
        ("O'Neil", "O_Neil-a803dedb"),
        ("a/b", "a_b-c14cddc0"),
        ("con", "con-1143da2b"),
        ("COM0.x", "COM0_x-b35174d9"),
        ("CLOCK$", "CLOCK$"),
        (".a", "_a-36797c3a"),
        ("a.", "a_-5ab640fa"),
        ("", "-e3b0c442"),
        ("é" * 61, "ééééééééééééééééééééééééé-cfe5b986"),
        ("a&b [1]", "a_b _1_-e9bcb507"),
    ],
)
def test_keys_stay_as_existing_gradebooks_have_them(student_id, key):
    assert _key(student_id) == key


def test_ids_that_differ_only_in_case_are_refused_where_the_disk_ignores_it(tmp_path):
    without_letters = Path(tmp_path.anchor)  # so it is the same folder in either case, on any disk
    _require_distinct_folders(["Ann", "Bo"], without_letters)
    with pytest.raises(UserError, match="'Ann' and 'ann' would share one folder"):
        _require_distinct_folders(["Ann", "ann"], without_letters)
