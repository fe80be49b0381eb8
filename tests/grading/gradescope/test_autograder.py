"""The autograder zip, tried by running its two scripts against Gradescope's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ml_lab._support.errors import UserError
from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradescope.container import Container
from ml_lab.grading.gradescope.package import write_autograder
from tests.helpers.made_up_course import answer, filled, graded_cell, hidden, make_course, notebook, sums
from tests.helpers.notebooks import cell, completed, ml_lab
from tests.helpers.support import COURSE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

NOT_INSTALLED = ["nbgrader", "nbformat", "nbclient", "nbconvert", "sqlalchemy", "jinja2", "typer", "yaml", "dateparser"]


class Gradescope:
    """The layout, with an environment that borrows this one's packages, so that setup.sh downloads nothing."""

    def __init__(self, root, archive, python=sys.executable):
        self.root = root
        with zipfile.ZipFile(archive) as opened:
            for member in opened.infolist():
                Path(opened.extract(member, root / "source")).chmod(member.external_attr >> 16)
        shutil.copy(root / "source" / "run_autograder", root)
        subprocess.run([python, "-m", "venv", "--without-pip", root / "environment"], check=True)
        self.packages = next(root.glob("environment/lib/*/site-packages"))
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self.uninstall(*NOT_INSTALLED)
        # An environment made by uv has no pip to borrow, but Python carries one.
        pip = next(Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or "/none").glob("pip-*.whl"), None)
        pip = pip or next(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"), "")
        (self.packages / "pip.pth").write_text(str(pip))
        done = self.run("source/setup.sh")
        assert done.returncode == 0, done.stdout + done.stderr
        (self.packages / "pip.pth").unlink()

    def uninstall(self, *modules):
        (self.packages / f"without_{modules[0]}.pth").write_text(
            f"import sys; sys.modules.update(dict.fromkeys({modules}))"
        )

    def run(self, script):
        offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        environment = os.environ | offline | {"AUTOGRADER": str(self.root)}
        return subprocess.run([self.root / script], env=environment, capture_output=True, encoding="utf-8")

    def submit(self, work, name="my work (1).ipynb"):
        """Return the results, and their tests by name."""
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        (self.root / "submission").mkdir()
        (self.root / "submission" / name).write_bytes(work if isinstance(work, bytes) else notebook_bytes(work))
        self.last = self.run("run_autograder")
        assert self.last.returncode == 0, self.last.stderr
        results = json.loads((self.root / "results" / "results.json").read_bytes())
        return results, {test["name"]: test for test in results.get("tests", [])}


def packed(course, out, name="sums", **container):
    write_autograder(load_assignment(course, name, personal_settings=False), out, Container(**container))
    return out


def shown_at_once(results):
    return json.dumps([results["output"], [test for test in results["tests"] if test["visibility"] == "visible"]])


def is_open_to_all(path):
    return Path(path).exists() and all(folder.stat().st_mode & 0o001 for folder in Path(path).resolve().parents)


def prying(root):
    """An answer that says which of the autograder's files it could open."""
    targets = {"source/assignment.json": "r", "source/ml_lab/__init__.py": "r", "results/results.json": "a"}
    return f"""
def total(x):
    opened = []
    for name, mode in {targets}.items():
        try:
            open({str(root)!r} + "/" + name, mode).close()
            opened.append(name)
        except PermissionError:
            pass
    raise ValueError(f"opened {{opened}}")
"""


@pytest.fixture(scope="module")
def small_course(tmp_path_factory):
    source = sums()
    both = f"assert total(np.ones(2)) == 2\n{hidden('assert total(np.ones(77)) == 77')}"
    source.cells.append(graded_cell("total_both", both, points=5))
    source.cells.append(graded_cell("data", "assert open('data/six.txt').read() == '6'", points=1))
    root = make_course(tmp_path_factory.mktemp("course"), sums=source)
    (root / "source" / "sums" / "data").mkdir()
    (root / "source" / "sums" / "data" / "six.txt").write_text("6")
    return root


@pytest.fixture(scope="module")
def gradescope(small_course, tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    return Gradescope(root, packed(small_course, root / "autograder.zip"))


def test_the_command_writes_a_zip_and_overwrites_nothing(tmp_path):
    make_course(tmp_path)
    result = ml_lab("gradescope", "sums", cwd=tmp_path)
    assert "6 points for the autograder, and 4 for manual grading" in result.stdout, result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"nbgrader_config.py", "source", "sums-autograder.zip"}
    with zipfile.ZipFile(tmp_path / "sums-autograder.zip") as archive:
        assert b"numpy" in archive.read("requirements.txt")
        assert b"nbgrader" not in archive.read("requirements.txt")
        assert archive.read("run_autograder").startswith(b"#!")

    (tmp_path / "mine.zip").write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        packed(tmp_path, tmp_path / "mine.zip")
    assert (tmp_path / "mine.zip").read_text() == "mine"


@pytest.mark.parametrize("container", [{"minutes": 0}, {"minutes": 41}, {"memory": 384 * 2**20}])
def test_a_container_that_cannot_work_is_refused(container):
    with pytest.raises(UserError, match=f"--(container-)?{next(iter(container))}"):
        Container(**container)


def test_the_kernels_variables_are_packed_unless_they_hold_a_path(tmp_path):
    assignment = load_assignment(make_course(tmp_path), "sums", personal_settings=False)
    assignment = replace(assignment, environment=(("DATA", "C:\\course"), ("TERM_NAME", "spring")))
    (warning,) = write_autograder(assignment, tmp_path / "out.zip", Container())
    assert "DATA holds a path" in warning
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert json.loads(archive.read("assignment.json"))["settings"]["environment"] == [["TERM_NAME", "spring"]]


def test_an_assignment_without_tests_is_refused(tmp_path):
    make_course(tmp_path, sums=notebook(graded_cell("why", "Because.", solution=True, points=1, markdown=True)))
    with pytest.raises(UserError, match="no test cells"):
        packed(tmp_path, tmp_path / "out.zip")


def test_every_package_that_the_autograder_imports_is_installed(tmp_path):
    graph = grimp.build_graph("ml_lab", include_external_packages=True, cache_dir=None)
    modules = graph.find_upstream_modules("ml_lab.grading.gradescope.run") | graph.find_descendants("ml_lab.sandbox")
    imported = {name for module in modules for name in graph.find_modules_directly_imported_by(module)}
    providers = metadata.packages_distributions()
    needed = {canonicalize_name(package) for name in imported - {"ml_lab"} for package in providers.get(name, ())}
    with zipfile.ZipFile(packed(make_course(tmp_path), tmp_path / "out.zip")) as archive:
        listed = {Requirement(line).name for line in archive.read("requirements.txt").decode().splitlines()}
    assert "pathvalidate" in needed
    assert needed - listed == set()


def test_what_the_instructors_code_imports_is_installed_too(tmp_path):
    source = sums()
    source.cells.append(answer("table", "table()", "import os, pandas as pd\n    from sympy.abc import x"))
    with zipfile.ZipFile(packed(make_course(tmp_path, sums=source), tmp_path / "out.zip")) as archive:
        pinned = {line.partition("==")[0] for line in archive.read("requirements.txt").decode().splitlines()}
    assert {"numpy", "pandas", "sympy"} <= pinned


@pytest.mark.slow
def test_right_answers_get_every_point_and_hidden_tests_wait_for_publication(gradescope, small_course):
    results, tests = gradescope.submit(filled(small_course))
    assert {name: (test["score"], test["max_score"], test["visibility"]) for name, test in tests.items()} == {
        "double_visible": (1, 1, "visible"),
        "double_hidden": (2, 2, "after_published"),
        "total_visible": (3, 3, "visible"),
        "total_both (visible part)": (0, 0, "visible"),
        "total_both": (5, 5, "after_published"),
        "data": (1, 1, "visible"),
    }
    assert {test["status"] for test in tests.values()} == {"passed"}
    assert "score" not in results  # Gradescope adds them up, and withholds the total
    assert results["output"].startswith("4 of 4 visible tests pass.")
    assert results["stdout_visibility"] == "hidden"


@pytest.mark.slow
def test_an_answer_cannot_carry_a_hidden_input_into_what_is_shown_at_once(gradescope, small_course):
    keeps = "seen = []\ndef double(x):\n    seen.append(np.sum(x) * 1001)\n    return 2 * x"
    tells = "def total(x):\n    raise PermissionError(f'saw {[int(s) for s in seen]}')"
    results, tests = gradescope.submit(filled(small_course, double=keeps, total=tells))
    assert tests["double_hidden"]["score"] == 2
    assert "saw [6006]" in tests["total_visible"]["output"]
    assert "21021" in gradescope.last.stderr  # the instructor's log
    assert "saw [6006]" in shown_at_once(results)
    assert "21021" not in shown_at_once(results)
    assert "secret" not in json.dumps(results)


@pytest.mark.slow
def test_an_answer_that_would_fill_the_container_costs_only_its_own_tests(gradescope, small_course):
    hog = "def double(x):\n    np.ones(700 * 2**20, dtype=np.uint8)\n    return 2 * x"
    results, tests = gradescope.submit(filled(small_course, double=hog))
    assert "MB of memory" in tests["double_visible"]["output"]
    assert [tests[name]["score"] for name in ("double_hidden", "total_visible", "total_both")] == [0, 3, 5]
    assert "Not final" not in results["output"]


@pytest.mark.slow
def test_when_time_runs_out_the_autograder_ends_by_itself_with_results_that_say_so(small_course, tmp_path):
    gradescope = Gradescope(tmp_path, packed(small_course, tmp_path / "autograder.zip", minutes=0.1))
    results, tests = gradescope.submit(filled(small_course, double="def double(x):\n    while True: pass"))
    assert "Stopped after 5.4 s" in gradescope.last.stderr
    assert "Not final" in results["output"]
    assert tests["double_hidden"]["score"] == 0
    assert "had to stop" in tests["double_hidden"]["output"]


@pytest.mark.slow
def test_a_notebook_without_the_checker_is_graded_too(tmp_path):
    course = make_course(tmp_path / "course", sums=sums(separate=False))
    gradescope = Gradescope(tmp_path, packed(course, tmp_path / "autograder.zip"))
    _, tests = gradescope.submit(filled(course, total="def total(x):\n    return 0"))
    assert [test["score"] for test in tests.values()] == [1, 2, 0]


@pytest.mark.slow
def test_an_unreadable_upload_gets_its_cause(gradescope):
    results, _ = gradescope.submit(b"%PDF-1.7", "sums.pdf")
    assert results["score"] == 0
    assert "sums.pdf cannot be graded: it is a PDF" in results["output"]


@pytest.mark.slow
def test_the_source_and_the_results_are_private(gradescope, small_course):
    _, tests = gradescope.submit(filled(small_course, total=prying(gradescope.root)))
    if "not confined" in gradescope.last.stderr:
        pytest.skip("this machine cannot confine a process")
    assert "opened []" in tests["total_visible"]["output"]


@pytest.mark.slow
def test_without_landlock_another_user_keeps_them_private(small_course):
    pythons = [sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"]
    python = next(filter(is_open_to_all, pythons), None)
    if os.geteuid() or not python or not is_open_to_all(sys.prefix):
        pytest.skip("it needs root, as Gradescope has, and a Python that other users can run")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        root = Path(folder)
        root.chmod(0o755)
        gradescope = Gradescope(root, packed(small_course, root / "autograder.zip"), python)
        gradescope.uninstall("py_landlock")
        _, tests = gradescope.submit(filled(small_course, total=prying(root)))
    assert "not confined" in gradescope.last.stderr
    assert "opened []" in tests["total_visible"]["output"]
    assert tests["double_hidden"]["score"] == 2


@pytest.mark.slow
def test_one_of_our_assignments_gives_its_hints_and_a_failing_grader_gives_no_zero(tmp_path):
    gradescope = Gradescope(tmp_path, packed(COURSE.root, tmp_path / "autograder.zip", "ridge_lasso"))
    _, tests = gradescope.submit(completed("ridge_lasso"))
    assert sum(test["score"] for test in tests.values()) == 82

    work = completed("ridge_lasso")
    cell(work, "elastic_net").source = cell(work, "elastic_net").source.replace("l1_penalty / 2", "l1_penalty")
    tests = gradescope.submit(work)[1]
    assert tests["elastic_net_visible"]["status"] == "failed"
    assert "See chapter 4" in tests["elastic_net_visible"]["output"]

    (tmp_path / "source" / "assignment.json").unlink()
    assert gradescope.run("run_autograder").returncode != 0
    assert not (tmp_path / "results" / "results.json").exists()
