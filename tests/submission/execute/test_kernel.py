"""Notebooks that run in a kernel: what is forgiven and what is not, their shared folder, and the sandbox's limits."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from ml_lab.sandbox import launch
from ml_lab.sandbox.kernel_outputs import CellOutputs
from tests.helpers.made_up_course import (
    auto_scores,
    filled,
    grade_class,
    graded_cell,
    hand_in,
    hidden,
    make_course,
    notebook,
)
from tests.helpers.notebooks import cell

pytestmark = pytest.mark.slow


def exercise(test, *, given="rows = [3, 1, 2]", model="pass", title="sums"):
    return notebook(
        new_markdown_cell(f"# The notebook {title}, of a made-up assignment with one exercise"),
        graded_cell("given", given),
        graded_cell("answer", f"### BEGIN SOLUTION\n{model}\n### END SOLUTION", solution=True),
        graded_cell("test", test, points=1),
    )


def grade_one(root, source, answer, *, before="", after="", **options):
    work = filled(make_course(root, sums=source), answer=answer)
    work.cells[2:2] = [new_code_cell(before)]
    work.cells.append(new_code_cell(after))
    hand_in(root, "ann", work)
    summary, rows = grade_class(root, **options)
    return rows["ann"] | {"warnings": " ".join(summary.warnings)}


@pytest.mark.parametrize(
    ("answer", "extra"),
    [
        ("raise NotImplementedError()\nlow = min(rows)", {}),
        ("low = min(rows)\nprint(", {}),
        ("low = min(rows)\nwhile True: pass", {"seconds": 2}),
        ("low = min(rows)", {"before": "rows.clear()"}),
        ("low = min(rows)", {"before": "rows = None"}),
        ("low = smallest(rows)", {"after": "def smallest(x):\n    return min(x)"}),
    ],
)
def test_a_right_answer_is_forgiven_its_surroundings(tmp_path, answer, extra):
    source = exercise("assert low == 1 and len(rows) == 3", model="low = min(rows)")
    if "before" in extra:  # the scratch work spoils the data for the test alone
        answer = "low = 1"
    row = grade_one(tmp_path, source, answer, **extra)
    assert row["total"] == "1"
    assert "Run from top to bottom" in row["notes"]


@pytest.mark.parametrize("answer", ["rows.sort()\nlow = rows[0]", "rows = sorted(rows)\nlow = rows[0]\n1 / 0"])
def test_an_answers_own_change_to_a_given_name_is_never_undone(tmp_path, answer):
    source = exercise("assert low == 1 and rows == [3, 1, 2]", model="low = min(rows)")
    assert grade_one(tmp_path, source, answer)["total"] == "0"


@pytest.mark.parametrize(
    ("test", "answer"),
    [
        ("assert f()", "import sys\ndef f():\n    print('working', file=sys.stderr)\n    return 1"),
        ("import numpy as np\nnp.log(0);", "pass"),
        ("import sys\nprint('testing', file=sys.stderr)", "pass"),
    ],
)
def test_stderr_that_reports_no_failure_costs_nothing(tmp_path, test, answer):
    assert grade_one(tmp_path, exercise(test), answer)["total"] == "1"


@pytest.mark.parametrize(
    "test",
    [
        "%%bash\ntest -f missing.txt",
        "try:\n    assert not rows\nexcept AssertionError:\n    get_ipython().showtraceback()",
        "import sys\nif rows:\n    print('wrong', file=sys.stderr)",
    ],
)
def test_the_separate_checker_also_hears_of_a_failure_that_is_not_raised(tmp_path, test):
    source = exercise(test)
    source.metadata["ml_lab"] = {"separate_checker": True}
    assert grade_one(tmp_path, source, "pass")["total"] == "0"


def test_a_given_helper_still_reports_a_failure_after_the_student_has_edited_its_cell(tmp_path):
    source = exercise("check(False)")
    source.cells.insert(1, new_code_cell("import sys\ndef check(ok):\n    ok or print('FAILED', file=sys.stderr)"))
    work = filled(make_course(tmp_path, sums=source))
    work.cells[1].source += "\n# my comment"
    hand_in(tmp_path, "ann", work)
    assert grade_class(tmp_path)[1]["ann"]["total"] == "0"


def test_a_cell_that_needs_a_hidden_tests_names_is_not_said_to_have_failed(tmp_path):
    source = exercise(hidden("secret = 2"))
    source.cells += [graded_cell("later", "print(secret)"), graded_cell("last", "assert secret", points=1)]
    row = grade_one(tmp_path, source, "pass")
    assert (row["total"], row["notes"]) == ("2", "")


def test_what_an_output_widget_takes_does_not_count():
    cell = CellOutputs(shows_value=True)
    for capturing, ename in [("request", "Taken"), ("", "Shown")]:
        cell.add("comm_msg", {"comm_id": "widget", "data": {"state": {"msg_id": capturing}}})
        cell.add("error", {"ename": ename})
    assert cell.failure == {"ename": "Shown"}


@pytest.mark.parametrize(("answer", "total"), [("import math", "1"), ("import numpy", "0")])
def test_a_test_can_see_what_the_student_has_imported(tmp_path, answer, total):
    assert grade_one(tmp_path, exercise("import sys\nassert 'numpy' not in sys.modules"), answer)["total"] == total


def test_the_notebooks_share_a_folder_which_ends_up_in_autograded(tmp_path):
    first = exercise("assert low == 1", title="first")
    first.cells.append(graded_cell("save", "import os\nos.mkdir('empty')\nopen('low.txt', 'w').write(str(low))"))
    cell(first, "given").source += "\n%store rows"
    second = exercise(
        hidden("assert open('low.txt').read() == '1' and high == 3"),
        given="%store -r rows\nassert rows\n%run first.ipynb",
        title="second",
    )
    cell(first, "save").source = cell(first, "save").source.replace(
        "os.mkdir('empty')", "os.makedirs('empty', exist_ok=True)"
    )
    make_course(tmp_path, first=first, second=second)
    hand_in(tmp_path, "ann", name="first", answer="low = min(rows)").with_name("sketch.svg").write_text("<svg/>")
    link = f"os.path.exists('link') or os.symlink({str(tmp_path / 'nbgrader_config.py')!r}, 'link')"
    hand_in(tmp_path, "ann", name="second", answer=f"high = max(rows)\nopen('empty/high.txt', 'w').write('3')\n{link}")
    assert grade_class(tmp_path)[1]["ann"]["total"] == "2"
    folder = tmp_path / "autograded/ann/sums"
    names = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*") if ".handed-in" not in path.parts}
    assert names == {"first.ipynb", "second.ipynb", "low.txt", "empty/high.txt", "sketch.svg"}
    assert not (folder / "link").exists()


def test_an_editable_file_is_the_students_or_absent(tmp_path):
    make_course(tmp_path, sums=exercise("import todo\nassert todo.DONE"))
    with (tmp_path / "nbgrader_config.py").open("a") as config:
        config.write("c.Autograde.exclude_overwriting = {'sums': ['todo.py']}")
    (tmp_path / "source/sums/todo.py").write_text("DONE = True")
    hand_in(tmp_path, "ann").with_name("todo.py").write_text("DONE = 1")
    hand_in(tmp_path, "bo")
    rows = grade_class(tmp_path)[1]
    assert (rows["ann"]["total"], rows["bo"]["total"]) == ("1", "0")
    assert "todo.py was not handed in" in rows["bo"]["notes"]
    assert not (tmp_path / "autograded/bo/sums/todo.py").exists()


@pytest.mark.skipif(not launch.CAN_FORK, reason="only Linux confines code")
@pytest.mark.parametrize("where", ["given", "model", "student"])
def test_data_that_the_sandbox_keeps_from_an_honest_answer_puts_the_mark_on_hold(tmp_path, where):
    (tmp_path / "shared.txt").write_text("3")
    read = f"rows = open({str(tmp_path / 'shared.txt')!r}).read()"
    source = exercise("assert rows == '3'", **({} if where == "student" else {where: read}))
    row = grade_one(tmp_path, source, "pass" if where == "given" else read)
    assert row["status"] == ("graded" if where == "student" else "on_hold")
    assert ("Not allowed" if where == "student" else "Put the data beside") in row["notes"]


def test_a_module_that_the_instructors_cell_lacks_is_named(tmp_path):
    row = grade_one(tmp_path, exercise("assert rows", given="from made_up_package import rows"), "pass")
    assert "No module named 'made_up_package'" in row["warnings"]


def test_without_fork_a_kernel_gives_the_same_marks(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "CAN_FORK", False)
    grade_one(tmp_path, exercise("assert _ == 42 and get_ipython().kernel"), "6 * 7")
    assert auto_scores(tmp_path) == {("ann", "sums", "test"): 1}
