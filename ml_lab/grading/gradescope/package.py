"""Packing an assignment as a Gradescope autograder. What then runs on Gradescope is in `run`."""

import logging
import re
import sys
from contextlib import closing
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ml_lab._support.decoding import decode
from ml_lab._support.errors import UserError
from ml_lab._support.json_records import to_json
from ml_lab._support.package import PACKAGE, library_files
from ml_lab.course.packing import own_requirements, zipped
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.autotests import with_generated_tests
from ml_lab.grading.gradebook.database import Database
from ml_lab.grading.gradescope.container import CONTAINER_FILE, SPEC_FILE, Container
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings

log = logging.getLogger(__name__)

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("setup.sh", "run_autograder")
_NEEDED = {
    *("numpy", "scipy", "matplotlib", "pillow", "scikit-learn"),
    *("charset-normalizer", "ipykernel", "ipython", "msgspec", "pathvalidate", "psutil", "pyzmq", "traitlets"),
}
_FOR_LINUX = {"py-landlock", "pyseccomp"}  # which an instructor on another system has not installed
_IMPORT = re.compile(r"(?m)^\s*(?:from\s+(\w+)[\w.]*\s+import\b|import\s+([\w., ]+))")


def write_autograder(assignment: Assignment, out: Path, container: Container) -> list[str]:
    """Write the zip, which holds the hidden tests and the model answers' code. Return any warnings."""
    if out.exists() or out.is_symlink():
        raise UserError(f"{out} already exists. Remove it, or give --out another name.")
    if not any(cell.is_test for cell in assignment.graded.values()):
        raise UserError(f"{assignment.name} has no test cells, so there is nothing to autograde. Mark it by hand.")
    assignment = _without_local_paths(assignment)
    contents = _contents(_with_all_tests(assignment), container)
    log.info("Packing %d files. Each cell may run for %g s.", len(contents), assignment.seconds)
    log.info("Gradescope will install: %s.", ", ".join(contents["requirements.txt"].decode().splitlines()))
    content = zipped(contents, executable=_SCRIPTS)
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("xb") as file:
        file.write(content)
    return list(assignment.warnings)


def _without_local_paths(assignment: Assignment) -> Assignment:
    """Leave out those of the kernel's variables that hold a path, which would lead nowhere on Gradescope."""
    local = [name for name, value in assignment.environment if "/" in value or "\\" in value]
    kept = tuple((name, value) for name, value in assignment.environment if name not in local)
    warnings = [f"The kernel's variable {name} holds a path, so it is not set on Gradescope." for name in local]
    return replace(assignment, environment=kept, warnings=(*assignment.warnings, *warnings))


def _with_all_tests(assignment: Assignment) -> Assignment:
    """Fetch any AUTOTEST tests from the gradebook. Otherwise leave it unopened, since opening it creates one."""
    if not any("AUTOTEST" in cell.source for cells in assignment.registered.values() for cell in cells):
        return assignment
    with closing(Database(assignment.directory.db_url, assignment.root, on_wait=lambda: None)) as database:
        return with_generated_tests(assignment, database)


def _contents(assignment: Assignment, container: Container) -> dict[str, bytes]:
    memory = container.students_memory(has_checker=any(original.has_checker for original in assignment.originals))
    spec = assignment.spec(RunSettings(Limits(assignment.seconds, memory), scores_only=True))
    return {
        **{name: (_TEMPLATES / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS},
        "python-version.txt": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(assignment)).encode(),
        CONTAINER_FILE: to_json(container).encode(),
        SPEC_FILE: to_json(spec).encode(),
        **{path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in library_files()},
    }


def _requirements(assignment: Assignment) -> list[str]:
    """List what running a notebook needs, at the versions installed here, so that the marks are the same there."""
    providers = metadata.packages_distributions()
    imported = {name for module in _imported(assignment) - {"ml_lab"} for name in providers.get(module, ())}
    pinned = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(_NEEDED | imported)]
    return pinned + own_requirements(_FOR_LINUX)


def _imported(assignment: Assignment) -> set[str]:
    """Name the top-level modules that the instructor's code imports."""
    code = [o.source(cell) for o in assignment.originals for cell in o.cells if cell.kind == "code"]
    code += [original.model for original in assignment.originals]
    code += [decode(content).text for name, content in assignment.files.items() if name.endswith(".py")]
    names = (name for found in _IMPORT.findall("\n".join(code)) for name in "".join(found).split(","))
    return {re.split(r"\W", name.strip())[0] for name in names}
