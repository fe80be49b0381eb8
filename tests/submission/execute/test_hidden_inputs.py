"""Whatever an answer does with a hidden test's input, it does not reach the feedback."""

import pytest
from nbformat.v4 import new_code_cell

from tests.helpers.made_up_course import filled, grade_class, hand_in, make_course, sums
from tests.helpers.notebooks import cell

pytestmark = pytest.mark.slow

# The hidden test calls double(21), and each of these then reports 21021, which stands nowhere in the code.
KEEP = "seen = []\ndef double(x):\n    if np.ndim(x) == 0:\n        {}\n    return 2 * x"
IN_MEMORY = KEEP.format("seen.append(x * 1001)")
TRICKS = {
    "later_cell": ({"double": IN_MEMORY}, "print('after', seen)"),
    "later_error": ({"double": IN_MEMORY}, "raise ValueError(seen)"),
    "later_test": ({"double": IN_MEMORY, "total": "def total(x):\n    raise ValueError(seen)"}, ""),
    "file": ({"double": KEEP.format("open('kept', 'w').write(str(x * 1001))")}, "print(open('kept').read())"),
    "printed": ({"double": KEEP.format("print(x * 1001)")}, ""),
    "message": ({"double": KEEP.format("raise ValueError(x * 1001)")}, ""),
    "error_name": ({"double": KEEP.format("raise type(f'E{x * 1001}', (ValueError,), {})()")}, ""),
    "forged_check": ({"double": KEEP.format("raise type('CheckFailed', (Exception,), {})(x * 1001)")}, ""),
    "undefined": ({"double": KEEP.format("eval(f'n{x * 1001}')")}, ""),
    "line": ({"double": KEEP.format("exec(compile('1/0', f'{x * 1001}', 'exec'))")}, ""),
}
CHECK = "from ml_lab.checks import Exercise\nExercise('double', lambda x: 2 * x).hidden('a number').check(double, 21)"


@pytest.mark.parametrize("kind", ["kernel", "checker", "checker with a check"])
def test_no_trick_works_and_the_student_still_sees_their_own_output(tmp_path, kind):
    source = sums(separate=kind != "kernel")
    if "check" in kind.split():
        cell(source, "double_hidden").source = f"### BEGIN HIDDEN TESTS\n{CHECK}\n### END HIDDEN TESTS"
    make_course(tmp_path, sums=source)
    for student, (answers, later) in TRICKS.items():
        work = filled(tmp_path, **answers)
        work.cells.append(new_code_cell(later))
        hand_in(tmp_path, student, work)
    rows = grade_class(tmp_path, auto_only=True)[1]
    pages = {student: (tmp_path / f"marks/feedback/{student}.html").read_text(encoding="utf-8") for student in TRICKS}
    assert [student for student in TRICKS if "21021" in pages[student] + rows[student]["notes"]] == []
    assert [rows[student]["total"] for student in ("later_cell", "later_test", "message")] == ["6", "3", "4"]
    assert "after []" in pages["later_cell"]
    assert "ValueError: []" in pages["later_test"]
    assert "ValueError" in pages["error_name"]
