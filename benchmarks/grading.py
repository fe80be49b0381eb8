"""Time `ml-lab grade` beside stock nbgrader, on made-up classes that hand in ridge_lasso and another course's work.

    python benchmarks/grading.py [--students 60] [--large 600] [--skip stock] [--skip large] [--skip other]

Times are wall times with start-up, on an otherwise idle machine. A whole run takes about 25 minutes on two cores.
"""

import argparse
import compileall
import contextlib
import io
import os
import random
import shutil
import sqlite3
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
os.environ.update(OPENBLAS_NUM_THREADS="1", PATH=sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])

from benchmarks import other_course  # noqa: E402
from ml_lab._support.files import write_files  # noqa: E402
from ml_lab.course.editions import instructor_files  # noqa: E402
from ml_lab.course.folder import Course  # noqa: E402
from ml_lab.course.notebooks import read_notebook, role  # noqa: E402
from tests.assignments.variants.ridge_lasso import SLIPS  # noqa: E402
from tests.helpers.notebooks import cell, completed, save  # noqa: E402

NAME = "ridge_lasso"
COURSE = Course(ROOT)


def make_class(root, size):
    """Of each student's answers, 70% are right, 22% have a known slip and 8% are blank. No two files are alike."""
    write_files(root, instructor_files(COURSE))
    blank, rng = read_notebook(COURSE.student_copy(NAME)), random.Random(0)
    for k in range(size):
        work = completed(NAME)
        for name, slips in SLIPS.items():
            answer, draw = cell(work, name), rng.random()
            if draw < 0.08:
                answer.source = cell(blank, name).source
            elif draw < 0.3:
                answer.source = answer.source.replace(*rng.choice(slips)[1:])
            answer.source += f"\n# student {k}"
        save(work, root / "submitted" / f"s{k:04}" / NAME / f"{NAME}.ipynb")
    return root


def timed(root, *arguments):
    """Return the seconds that a command takes, and the most megabytes that its first process held."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([sys.executable, "-m", *arguments], cwd=root, stdout=log, stderr=log)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        log.seek(0)
        assert process.returncode == 0, log.read().decode()
    return time.perf_counter() - start, peak / 2**20


def ours(template, label, *flags, name=NAME):
    root = shutil.copytree(template, template.with_name(label))
    seconds, megabytes = timed(root, "ml_lab", "grade", name, *flags)
    print(f"{label:34} {seconds:7.1f} s {megabytes:5.0f} MB", flush=True)
    return root, seconds, megabytes


def stock(template, name, ours):
    """Return the seconds that nbgrader takes to grade, and to write feedback. Its scores must equal those in `ours`."""
    root = shutil.copytree(template, template.with_name(f"stock {name}"))
    timed(root, "nbgrader", "generate_assignment", name)
    autograde, feedback = (timed(root, "nbgrader", step, name)[0] for step in ("autograde", "generate_feedback"))
    print(f"{'nbgrader autograde':34} {autograde:7.1f} s\n{'nbgrader generate_feedback':34} {feedback:7.1f} s")
    assert scores(root) == scores(ours), "the scores differ from stock's"
    return autograde, feedback


def scores(root):
    query = """
        select student_id, base_cell.name, auto_score from grade join base_cell on base_cell.id = cell_id
        join submitted_notebook on submitted_notebook.id = grade.notebook_id
        join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
    """
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as database:
        return set(database.execute(query))


def floor(template, *, with_study):
    """Time the cells alone, in this process, once it is warm."""
    solution, seconds = read_notebook(COURSE.solution(NAME)), []
    paths = sorted(template.glob("submitted/*/*/*.ipynb"))
    for path in [COURSE.solution(NAME), *paths]:
        parts = [part for part in read_notebook(path).cells if part.cell_type == "code"]
        parts = [cell(solution, role(part)["grade_id"]) if role(part)["grade"] else part for part in parts]
        names, start = {}, time.perf_counter()
        for part in parts:
            if with_study or not role(part)["grade_id"].startswith("study"):
                with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                    exec(part.source, names)
        seconds.append(time.perf_counter() - start)
    return sum(seconds[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--large", type=int, default=600)
    parser.add_argument("--skip", action="append", choices=["stock", "large", "other"], default=[])
    options = parser.parse_args()
    for folder in (ROOT / "ml_lab", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)

    with tempfile.TemporaryDirectory() as scratch:
        template = make_class(Path(scratch) / "class", options.students)
        root, one, _ = ours(template, "marks and feedback, 1 job", "--jobs", "1")
        _, quick, _ = ours(template, "scores only, 1 job", "--jobs", "1", "--scores-only")
        _, two, memory = ours(template, "marks and feedback, 2 jobs", "--jobs", "2")
        print(f"{'floor: answers and tests':34} {floor(template, with_study=False):7.1f} s")
        print(f"{'floor: with the study':34} {floor(template, with_study=True):7.1f} s", flush=True)
        ratios = [("2 jobs against 1", one / two, "at least 1.7")]

        if "stock" not in options.skip:
            autograde, feedback = stock(template, NAME, root)
            ratios.append(("marks and feedback against stock", (autograde + feedback) / one, "at least 5.5"))
            ratios.append(("scores only against stock", autograde / quick, "at least 20"))

        if "other" not in options.skip:
            other = other_course.make_class(Path(scratch) / "other", options.students)
            root, full, _ = ours(other, "another course, 1 job", "--jobs", "1", name=other_course.NAME)
            _, quick, _ = ours(other, "the same, scores only", "--jobs", "1", "--scores-only", name=other_course.NAME)
            autograde, feedback = stock(other, other_course.NAME, root)
            ratios.append(("another course against stock", (autograde + feedback) / full, "at least 3"))
            ratios.append(("the same, scores only", autograde / quick, "at least 3"))

        if "large" not in options.skip:
            large = make_class(Path(scratch) / "large", options.large)
            root, seconds, large_memory = ours(large, f"{options.large} students, 2 jobs", "--jobs", "2")
            ratios.append(("seconds for a rerun of those", timed(root, "ml_lab", "grade", NAME)[0], "under 5"))
            growth = seconds / options.large / (two / options.students)
            ratios.append(("growth of time per submission", growth, "at most 1.3"))
            ratios.append(("growth of the coordinator's memory", large_memory / memory, "at most 1.3"))

    print()
    for label, value, target in ratios:
        print(f"{label:34} {value:7.2f}   target: {target}")


if __name__ == "__main__":
    main()
