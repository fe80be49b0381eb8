"""ml-lab exam as an instructor uses it, and the practice papers under a calendar."""

import re
import shutil
from datetime import date

import pytest
from pypdf import PdfReader

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course.adoption.next_year import next_year
from ml_lab.course.calendar.publication import Publication
from ml_lab.course.contents import Contents
from ml_lab.course.editions import student_files
from ml_lab.course.exams.bank import chosen_chapters
from ml_lab.course.exams.exam import draw_exam, exam_folder, read_exam, swap_questions
from ml_lab.course.exams.practice import Papers
from tests.helpers.notebooks import ml_lab
from tests.helpers.support import COURSE, ROOT
from tests.helpers.terms import with_term

pytestmark = pytest.mark.slow


def add_the_guides_family(course):
    (course.root / "exams/families").mkdir(parents=True)
    guide = (ROOT / "book/guides/exams.md").read_text(encoding="utf-8")
    (course.root / "exams/families/ridge.py").write_text(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1])


def words(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


def test_an_exam_is_written_once_and_a_question_can_be_swapped(course, chromium):
    add_the_guides_family(course)
    first, second = course.root / "exams/first", course.root / "exams/second"
    command = ["exam", "first", "--chapters", "3-4", "--minutes", "20", "--versions", "2"]
    result = ml_lab(*command, cwd=course.root)
    assert result.returncode == 0, result.stderr
    written = {path.name: path.read_bytes() for path in first.iterdir()}
    assert set(written) == {"A.pdf", "A-key.pdf", "B.pdf", "B-key.pdf", "canvas.zip", "moodle.xml", "exam.json"}
    before, paper, key = read_exam(first), words(first / "B.pdf"), words(first / "B-key.pdf")
    assert f"Question {len(before.questions)}" in paper
    assert not re.search(r"\[1\]|Answer:|ridge\.|\\\(", paper)
    assert all(question.family in key for question in before.versions["B"])

    again = ml_lab(*command, cwd=course.root)
    assert (again.returncode, "not overwritten" in again.stderr) == (2, True)
    assert written == {path.name: path.read_bytes() for path in first.iterdir()}

    families = [question.family for question in before.versions["A"]]
    own = families.index("ridge.single_example") if "ridge.single_example" in families else 0
    swaps = ["--swap", f"{own + 1}=ridge.single_example", "--swap", str(len(families))]
    result = ml_lab("exam", "second", "--from", "first", *swaps, cwd=course.root)
    assert result.returncode == 0, result.stderr
    after = read_exam(second).questions
    assert after[own][0].family == "ridge.single_example"
    assert (after[-1][0].chapter, after[-1][0].family in families) == ("lasso", False)
    assert all(after[k] == before.questions[k] for k in range(len(families) - 1) if k != own)


def test_new_numbers_that_are_not_new_get_a_warning(course):
    exam = draw_exam(course, "first", "ridge", 19, 3)
    write_files(course.root, {"exams/first/exam.json": exam.record()})
    numbers = {versions[0].family: number for number, versions in enumerate(exam.questions, 1)}
    swaps = [f"{numbers[family]}={family}" for family in ("ridge.intercept_code", "ridge.one_weight")]
    (warning,) = swap_questions(course, "resit", "first", swaps)[1]
    assert warning.startswith(f"Question {numbers['ridge.intercept_code']} has too few forms")


def test_the_seed_decides_the_exam_and_stays_in_the_course(course):
    add_the_guides_family(course)
    exam = draw_exam(course, "final", "ridge", 8, 1)
    assert draw_exam(course, "final", "ridge", 8, 1) == exam
    seed = (course.root / "exams/seed.txt").read_bytes().strip()
    download, copied = (
        student_files(course, with_references=True),
        next_year(course.root, date(2028, 1, 17), None).files,
    )
    assert not any(seed in content for content in [*download.values(), *copied.values(), exam.record()])
    assert not any(name.startswith(("exams/", "ml_lab/exams/")) for name in download)
    assert [name for name in copied if name.startswith("exams/")] == ["exams/families/ridge.py"]
    shutil.rmtree(course.root / "exams/families")
    (course.root / "exams/seed.txt").write_text("another")
    assert draw_exam(course, "final", "ridge", 8, 1).questions != exam.questions


def test_a_practice_paper_grows_as_its_chapters_open(course):
    contents = Contents.of(with_term(course))
    before, first, second = (
        Papers(contents, Publication.of(course, date(2027, 3, day))).text("1-6") for day in (1, 15, 22)
    )
    assert "## Question" not in before
    assert "(2." in first
    assert "(3." not in first
    assert second.partition("## Question")[2].startswith(first.partition("## Question")[2])
    assert "(3." in second
    assert "(4." not in second


def test_chapters_are_chosen_by_number_range_or_name():
    contents = Contents.of(COURSE)
    assert chosen_chapters(contents, "lasso, 1-2,2") == [contents.numbered[number] for number in "124"]
    for choice in ["", "0", "9-1", "1-99", "1;2", "glossary"]:
        with pytest.raises(UserError, match="--chapters has"):
            chosen_chapters(contents, choice)


@pytest.mark.parametrize("name", ["", "..", "a/b", "families", "seed.txt", "<b>"])
def test_a_name_that_is_no_folder_of_its_own_is_refused(name):
    with pytest.raises(UserError, match="cannot name an exam"):
        exam_folder(COURSE, name)
