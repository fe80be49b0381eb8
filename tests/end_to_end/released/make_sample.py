"""Make a sample of everything that a release stores, using that release's own commands.

    python tests/end_to_end/released/make_sample.py 491c792

The zip holds `course/`, with one assignment graded for a made-up class, and `student/`, as it was handed out.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

NAME = "ridge_lasso"
GRADE = ["grade", NAME, "inbox", "--due", "2026-10-01 23:59", "--timezone", "UTC", "--late-penalty", "10"]
GRADE += ["--extensions", "times.csv"]


def hand_in(course, student, *changes):
    """Save the handed-out notebook with the model answers typed in, and these replacements made."""
    work = json.loads((course / f"book/assignments/{NAME}.ipynb").read_bytes())
    model = json.loads((course / f"solutions/{NAME}/{NAME}.ipynb").read_bytes())
    for cell in work["cells"]:
        role = cell["metadata"].get("nbgrader", {})
        if role.get("solution") and cell["cell_type"] == "markdown":
            cell["source"] = "A made-up answer."
        elif role.get("solution"):
            [answer] = [
                c for c in model["cells"] if c["metadata"].get("nbgrader", {}).get("grade_id") == role["grade_id"]
            ]
            cell["source"] = [line for line in answer["source"] if " SOLUTION" not in line]
    text = json.dumps(work)
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (course / "inbox").mkdir(exist_ok=True)
    (course / f"inbox/{student}.ipynb").write_text(text)


def mark(course, student, cell, score, comment):
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "ml_lab") as gradebook:
        grade = gradebook.find_grade(cell, NAME, NAME, student)
        grade.manual_score = score
        grade.needs_manual_grade = False
        gradebook.find_comment(cell, NAME, NAME, student).manual_comment = comment
        gradebook.db.commit()


def keep_one_assignment(course):
    for folder in [*(course / "book").iterdir(), *(course / "solutions").iterdir()]:
        if folder.name not in ("_static", "assignments", NAME):
            shutil.rmtree(folder) if folder.is_dir() else folder.unlink()
    for path in [*course.glob("book/assignments/*"), *course.glob("book/_static/*.svg")]:
        if path.stem not in (NAME, "favicon"):
            path.unlink()
    (course / "book/intro.md").write_text("# A made-up course\n")
    (course / "_toc.yml").write_text(f"format: jb-book\nroot: book/intro\nchapters: [file: book/assignments/{NAME}]\n")


def make(release, sample):
    def ml_lab(*arguments, cwd):
        environment = os.environ | {"PYTHONPATH": str(release)}
        subprocess.run([sys.executable, "-m", "ml_lab", *arguments], cwd=cwd, env=environment, check=True)

    course = sample / "course"
    ml_lab("init", "course", cwd=sample)
    keep_one_assignment(course)
    ml_lab("init", "../student", "--student", cwd=course)
    shutil.rmtree(sample / "student/ml_lab")  # the tests bring today's

    # Ann's second mark ends on the shelf. Bo is late, and changes an answer after it was marked. Cy's file is empty.
    slip = ("penalty * identity", "penalty")
    hand_in(course, "ann")
    hand_in(course, "bo", slip)
    (course / "inbox/cy.ipynb").touch()
    (course / "times.csv").write_text("student,submitted\nann,2026-10-01 12:00\nbo,2026-10-02 12:00\n")
    ml_lab(*GRADE, cwd=course)
    mark(course, "ann", "question_priors", 7.5, "Clear.")
    mark(course, "ann", "question_claims", 4, "On the shelf.")
    mark(course, "bo", "question_priors", 2, "Thin.")
    hand_in(course, "bo", slip, ("A made-up answer.", "A longer made-up answer."))
    solution = course / f"solutions/{NAME}/{NAME}.ipynb"
    solution.write_text(solution.read_text("utf-8").replace('"question_claims"', '"question_renamed"'), "utf-8")
    ml_lab(*GRADE, cwd=course)
    mark(course, "ann", "question_renamed", 9, None)
    ml_lab(*GRADE, cwd=course)
    for cache in list(sample.rglob("__pycache__")):
        shutil.rmtree(cache)


if __name__ == "__main__":
    commit = sys.argv[1]
    with TemporaryDirectory() as release, TemporaryDirectory() as sample:
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["git", "archive", commit]))) as archive:
            archive.extractall(release, filter="data")
        make(Path(release), Path(sample))
        shutil.make_archive(str(Path(__file__).with_name(commit)), "zip", sample)
