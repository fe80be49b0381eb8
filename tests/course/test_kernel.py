"""The course's own kernel is used if it is this Python, and is otherwise named in a refusal or a warning."""

import json
import sys
import venv

import pytest
from jupyter_client.provisioning import KernelProvisionerFactory

from ml_lab._support.errors import UserError
from ml_lab.grading.assignment import load_assignment
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings
from tests.helpers.made_up_course import make_course, sums

LAUNCH = ["-Xfrozen_modules=off", "-m", "ipykernel_launcher", "-f", "{connection_file}"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))

    def write(name, *program, **more):
        folder = tmp_path / "jupyter/kernels" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.json").write_text(json.dumps({"argv": [*program, *LAUNCH], "language": "python"} | more))

    return write


def load(folder, *kernels, config=""):
    notebooks = {f"part{k}": sums() for k in range(len(kernels))}
    for source, name in zip(notebooks.values(), kernels, strict=True):
        source.metadata.kernelspec.name = name
    (make_course(folder / "course", **notebooks) / "nbgrader_config.py").write_text(config)
    return load_assignment(folder / "course", "sums")


@pytest.mark.parametrize("name", ["python3", "python", ""])
def test_the_default_kernel_needs_no_word(tmp_path, name):
    assignment = load(tmp_path, name)
    assert (assignment.environment, assignment.warnings) == ((), ())


@pytest.mark.parametrize("program", ["python", "python3", sys.executable])
def test_a_kernel_of_this_python_gives_its_variables(tmp_path, monkeypatch, install, program):
    monkeypatch.setenv("SHARED", "/shared")
    install("course", program)
    plain = load(tmp_path, "Course")
    install("course", program, env={"DATA": "${SHARED}/data"})
    assignment = load(tmp_path, "Course")
    assert assignment.spec(RunSettings(Limits(1))).settings.environment == (("DATA", "/shared/data"),)
    assert assignment.warnings == ()
    assert assignment.digest != plain.digest


def test_a_kernel_of_another_environment_is_refused_until_the_settings_choose_this_one(tmp_path, install):
    builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
    builder.create(tmp_path / "other")
    install("course", builder.ensure_directories(tmp_path / "other").env_exe)
    with pytest.raises(UserError, match=r"'course', starts .*other.* Install ML Lab in that environment"):
        load(tmp_path, "course")
    with pytest.raises(UserError, match="'course', starts"):
        load(tmp_path, "python3", config="c.ExecutePreprocessor.kernel_name = 'course'")
    assert load(tmp_path, "course", config="c.Execute.kernel_name = 'python3'").warnings == ()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no env")
def test_a_kernel_that_starts_through_another_program_is_refused(tmp_path, install):
    install("course", "env", "DATA=1", sys.executable)
    with pytest.raises(UserError, match=r"that it leads to.*kernel_name"):
        load(tmp_path, "course")


def test_a_kernel_that_is_started_elsewhere_is_refused(tmp_path, monkeypatch, install):
    monkeypatch.setattr(KernelProvisionerFactory, "is_provisioner_available", lambda *_: True)
    install("course", "python", metadata={"kernel_provisioner": {"provisioner_name": "made-up-cluster"}})
    with pytest.raises(UserError, match="starts made-up-cluster"):
        load(tmp_path, "course")


def test_a_kernel_that_cannot_be_used_as_it_is_gets_a_warning(tmp_path, install):
    install("moved", str(tmp_path / "gone/bin/python"))
    install("pylab", "python", "--pylab")
    for name, cause in [("conda-base-py", "not installed here"), ("moved", "does not exist"), ("pylab", ": --pylab")]:
        (warning,) = load(tmp_path, name).warnings
        assert repr(name) in warning
        assert cause in warning


def test_a_damaged_kernel_and_kernels_that_disagree_are_refused(tmp_path, install):
    install("damaged", argv=[])
    install("course", "python", env={"DATA": "1"})
    with pytest.raises(UserError, match="'damaged' is damaged"):
        load(tmp_path, "damaged")
    with pytest.raises(UserError, match="course and python3, which set different"):
        load(tmp_path, "course", "python3")
