"""The program that `ml_lab.course.exams.bank` runs: from a job in one JSON file to the result in another."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ml_lab._support.errors import UserError
from ml_lab._support.questions import PRACTICE_SEED, Question
from ml_lab.exams._family import Family
from ml_lab.exams._loading import families_of, versions
from ml_lab.exams._selection import select, substitute

Bank = dict[str, list[Family]]


def catalogue(bank: Bank) -> list[tuple[str, str, int]]:
    return [(family.name, family.kind, family.minutes) for families in bank.values() for family in families]


def paper(bank: Bank, minutes: int, n_versions: int, seed: str) -> list[list[dict[str, Any]]]:
    """Return the versions of each question."""
    if empty := [chapter for chapter, families in bank.items() if not families]:
        raise UserError(f"There are no questions on {empty[0]}. Leave it out, or write exams/families/{empty[0]}.py.")
    return [list(map(asdict, versions(family, n_versions, seed))) for family in select(bank, minutes, seed)]


def swap(
    bank: Bank, on_paper: list[str], swaps: list[tuple[str, list[dict[str, Any]]]], seed: str
) -> list[list[dict[str, Any]]]:
    """Return the versions of each new question. A swap is any family that is asked for, and the old versions."""
    known = {family.name: family for families in bank.values() for family in families}
    named = [name for name, _ in swaps if name]
    taken, drawn = on_paper + named, []
    for name, stored in swaps:
        earlier = [Question(**question) for question in stored]
        old = earlier[0]
        if name and name not in known:
            raise UserError(f"This exam's chapters have no family called {name}. To see them all: ml-lab exam --list")
        if name != old.family and name in on_paper:
            raise UserError(f"{name} is on the paper already. Choose another family.")
        if named.count(name) > 1:
            raise UserError(f"{name} is asked for twice. Choose another family for one of the questions.")
        family = known[name] if name else substitute(old.family, taken, bank[old.chapter], old.minutes, seed)
        taken.append(family.name)
        drawn.append(list(map(asdict, versions(family, len(earlier), seed, earlier))))
    return drawn


def practice(bank: Bank, papers: list[list[str]], minutes_each: int) -> list[list[dict[str, Any]]]:
    """Return the questions of a paper on each list of chapters, without the chapters that have no families."""
    banks = [{chapter: bank[chapter] for chapter in chapters if bank[chapter]} for chapters in papers]
    return [
        [one for (one,) in paper(part, minutes_each * len(part), 1, PRACTICE_SEED)] if part else [] for part in banks
    ]


def main(job_file: str, result_file: str) -> None:
    job = json.loads(Path(job_file).read_bytes())
    tasks: dict[str, Any] = {"catalogue": catalogue, "paper": paper, "swap": swap, "practice": practice}
    try:
        bank = {chapter: families_of(chapter, job["own"] and Path(job["own"])) for chapter in job["chapters"]}
        result = {"result": tasks[job["task"]](bank, **job["arguments"])}
    except UserError as error:
        result = {"error": str(error)}
    Path(result_file).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
