from ml_lab._support.package import PACKAGE
from ml_lab.course.editions import student_files
from tests.helpers.support import COURSE


def test_students_get_every_module_but_those_that_grade_a_class():
    modules = {path.relative_to(PACKAGE.parent).as_posix() for path in PACKAGE.rglob("*.py")}
    left_out = modules - student_files(COURSE).keys()
    assert "ml_lab/grading/pipeline.py" in left_out
    assert left_out == {name for name in modules if name.startswith("ml_lab/grading/")}
