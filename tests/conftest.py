import gc
import zipfile

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from ml_lab._support.files import write_files
from ml_lab.course.editions import instructor_files
from ml_lab.course.folder import Course
from tests.helpers.notebooks import run
from tests.helpers.support import COURSE, ROOT

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def less_overhead():
    """The matrices are too small to gain from threads, and what collection has loaded is never garbage."""
    gc.freeze()
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def course_files():
    return instructor_files(COURSE)


@pytest.fixture
def course(tmp_path, course_files):
    """An instructor's copy of the course, free to be changed."""
    write_files(tmp_path / "course", course_files)
    return Course(tmp_path / "course")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """A folder with the built wheel unpacked in it. Put it on PYTHONPATH to use it in place of the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    built = run("-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "packages")
    command = "from ml_lab._support.package import installed_folder; print(installed_folder())"
    assert run("-c", command, cwd=folder, PYTHONPATH=str(folder / "packages")).stdout.startswith(str(folder))
    return folder / "packages"
