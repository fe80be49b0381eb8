import pytest

from ml_lab.grading.cohort import _key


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
