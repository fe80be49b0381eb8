"""An exam's questions: drawn from the course's seed, or taken from an earlier exam with some swapped."""

import hashlib
import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from ml_lab._support.errors import UserError
from ml_lab._support.files import from_here, replace_file
from ml_lab._support.questions import Question
from ml_lab.course.contents import Contents
from ml_lab.course.exams.bank import ask_bank, chapter_name, chosen_chapters
from ml_lab.course.folder import Course
from ml_lab.course.term import load_term

EXAMS, FAMILIES, SEED, RECORD = "exams", "exams/families", "exams/seed.txt", "exam.json"
_FORMAT = 1
_GITIGNORE = b"# The seed and the papers stay on this machine.\n/*\n!/.gitignore\n!/families/\n"


@dataclass(frozen=True)
class Exam:
    name: str
    course_title: str
    minutes: int
    chapters: dict[str, str]  # the title of each, by its name
    questions: list[list[Question]]  # the versions of each question

    @property
    def versions(self) -> dict[str, list[Question]]:
        return dict(zip(ascii_uppercase, map(list, zip(*self.questions, strict=True)), strict=False))

    @property
    def marks(self) -> int:
        return sum(versions[0].marks for versions in self.questions)

    @property
    def minutes_needed(self) -> int:
        return sum(versions[0].minutes for versions in self.questions)

    def record(self) -> bytes:
        return json.dumps({"format": _FORMAT} | asdict(self), indent=1).encode()

    def warnings(self) -> list[str]:
        found = []
        if self.minutes_needed > self.minutes or self.minutes_needed < 0.9 * self.minutes:
            found.append(f"The questions take {self.minutes_needed} minutes, and the exam has {self.minutes}.")
        shares = dict.fromkeys(self.chapters, 0)
        numbers = {versions[0].family: number for number, versions in enumerate(self.questions, 1)}
        for number, versions in enumerate(self.questions, 1):
            for helped in [numbers[family] for family in versions[0].reveals if family in numbers]:
                found.append(f"Question {number} shows a formula that question {helped} tests. You could swap one.")
            shares[versions[0].chapter] += versions[0].minutes
            if (n := len({(question.text, question.figure) for question in versions})) < len(versions):
                found.append(f"Question {number} has only {n} different forms, so some versions share one.")
        least, most = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        if not shares[least] or shares[most] - shares[least] > max(versions[0].minutes for versions in self.questions):
            found.append(f"The chapters are uneven: {most} has {shares[most]} minutes, and {least} {shares[least]}.")
        return found


def exam_folder(course: Course, name: str) -> Path:
    if not re.fullmatch(r"\w([\w .-]{0,58}\w)?", name) or f"{EXAMS}/{name.lower()}" in (FAMILIES, SEED):
        raise UserError(
            f"{name!r} cannot name an exam. Use up to 60 letters, digits, spaces, dots and hyphens, "
            "as in midterm-2027, and neither 'families' nor 'seed.txt'."
        )
    return course.root / EXAMS / name


def catalogue(course: Course, choice: str | None) -> list[tuple[str, str, int]]:
    """Return the name, the kind and the minutes of each family."""
    return list(ask_bank("catalogue", list(_chapters(course, choice)), _own_families(course)))


def draw_exam(course: Course, name: str, choice: str, minutes: int, n_versions: int) -> Exam:
    chapters, term = _chapters(course, choice), load_term(course.root)
    arguments = {"minutes": minutes, "n_versions": n_versions, "seed": _seed(course, name)}
    drawn = ask_bank("paper", list(chapters), _own_families(course), **arguments)
    return Exam(name, (term and term.title) or "ML Lab", minutes, chapters, _questions(drawn))


def swap_questions(course: Course, name: str, earlier: str, swaps: Sequence[str]) -> tuple[Exam, list[str]]:
    """Copy an exam under a new name, and return any warnings. Each swap is a question's number, or NUMBER=FAMILY."""
    exam = read_exam(exam_folder(course, earlier))
    wanted: dict[int, str] = {}
    for swap in swaps:
        found = re.fullmatch(r"(\d{1,4})(?:=(.+))?", swap)
        if not found or not 1 <= int(found[1]) <= len(exam.questions) or int(found[1]) - 1 in wanted:
            raise UserError(
                f"--swap has {swap!r}. Give each question once, by its number from 1 to {len(exam.questions)}, "
                "as in --swap 3 or --swap 3=ridge.one_weight."
            )
        wanted[int(found[1]) - 1] = found[2] or ""
    drawn = ask_bank(
        "swap",
        list(exam.chapters),
        _own_families(course),
        on_paper=[versions[0].family for versions in exam.questions],
        swaps=[(family, list(map(asdict, exam.questions[index]))) for index, family in wanted.items()],
        seed=_seed(course, name),
    )
    new = dict(zip(wanted, _questions(drawn), strict=True))
    warnings = [
        f"Question {index + 1} has too few forms, and repeats some from {earlier}. You could swap in another family."
        for index, versions in new.items()
        if {question.form for question in versions} & {question.form for question in exam.questions[index]}
    ]
    return replace(exam, name=name, questions=[new.get(k, old) for k, old in enumerate(exam.questions)]), warnings


def read_exam(folder: Path) -> Exam:
    path = folder / RECORD
    if not path.is_file():
        raise UserError(f"There is no exam called {folder.name}: {from_here(path)} does not exist.")
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") == _FORMAT:
            return Exam(**stored | {"questions": _questions(stored["questions"])})
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise UserError(f"{from_here(path)} is damaged, or from a newer ML Lab. Restore the file, or upgrade ML Lab.")


def _questions(stored: Any) -> list[list[Question]]:
    return [[Question(**question) for question in versions] for versions in stored]


def _chapters(course: Course, choice: str | None) -> dict[str, str]:
    contents = Contents.of(course)
    pages = contents.chapters if choice is None else chosen_chapters(contents, choice)
    return {chapter_name(page): contents.title(page) for page in pages}


def _own_families(course: Course) -> Path:
    """Return their folder, in which a file with a misspelt name would otherwise be passed over in silence."""
    chapters = {path.stem for path in course.chapters}
    for path in sorted((course.root / FAMILIES).glob("[!._]*.py")):
        if path.stem not in chapters:
            raise UserError(f"{from_here(path)} must be named after its chapter's notebook, as ridge.py is. Rename it.")
    return course.root / FAMILIES


def _seed(course: Course, name: str) -> str:
    """Return this exam's seed. The course's is made when it is first needed, and git is told to leave it alone."""
    path, gitignore = course.root / SEED, course.root / EXAMS / ".gitignore"
    if not gitignore.exists():
        replace_file(gitignore, _GITIGNORE)
    if not path.exists():
        replace_file(path, f"{secrets.token_hex(16)}\n".encode())
    if not (seed := path.read_bytes().strip()):
        raise UserError(f"{from_here(path)} is empty. Restore it, or delete it to have a new seed made.")
    return hashlib.sha256(seed + b"/" + name.encode()).hexdigest()
