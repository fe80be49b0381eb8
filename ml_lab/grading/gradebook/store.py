"""Recording results in nbgrader's gradebook, and reading back what markers have added."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import msgspec
import sqlalchemy as sql
from nbgrader import api

from ml_lab._support.json_records import from_json, to_json
from ml_lab._support.text import listed
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.class_member import ClassMember
from ml_lab.grading.gradebook.database import (
    CLASS_LIST,
    CLASS_LIST_FORMAT,
    READABLE_RESULT_FORMATS,
    RESULT_FORMAT,
    RESULTS,
    SHELF,
    Database,
    table,
)
from ml_lab.grading.gradebook.marking import Basis, Entered, Marking
from ml_lab.grading.gradebook.marking_table import MARKINGS, parse_markings, read_markings, write_markings
from ml_lab.grading.gradebook.record import Grade, Record
from ml_lab.grading.gradebook.sync import MARKERS_COLUMNS, find_or_add, register
from ml_lab.grading.parsing.normalise import split_name
from ml_lab.submission.result import Result

_STUDENTS = table(api.Student)
_SUBMISSIONS = table(api.SubmittedAssignment)
_NOTEBOOKS = table(api.SubmittedNotebook)
_GRADES = table(api.Grade)
_COMMENTS = table(api.Comment)


class Gradebook:
    """One assignment's part of the gradebook."""

    def __init__(self, database: Database, assignment: Assignment) -> None:
        self.database = database
        database.transaction(lambda connection: MARKINGS.create(connection, checkfirst=True))
        self.ids = database.transaction(lambda connection: register(connection, assignment))

    def class_list(self) -> list[ClassMember]:
        """Return the class as the last run found it. A gradebook from before it was stored has none until the next."""
        query = sql.select(CLASS_LIST.c.content).filter_by(assignment_id=self.ids.assignment, format=CLASS_LIST_FORMAT)
        stored = self.database.transaction(lambda connection: connection.scalars(query.order_by("position")).all())
        return [from_json(content, ClassMember) for content in stored]

    def store_class_list(self, members: list[ClassMember]) -> None:
        common = {"assignment_id": self.ids.assignment, "format": CLASS_LIST_FORMAT}
        rows = [common | {"position": k, "content": to_json(member)} for k, member in enumerate(members)]

        def work(connection: sql.Connection) -> None:
            connection.execute(CLASS_LIST.delete().filter_by(assignment_id=self.ids.assignment))
            if rows:
                connection.execute(CLASS_LIST.insert(), rows)

        self.database.transaction(work)

    def records(self) -> dict[str, Record]:
        """Return each submission's record, by the student's key."""
        return self.database.transaction(self._records)

    def store_result(
        self, student: str, name: str, timestamp: datetime | None, result: Result, bases: dict[str, Basis]
    ) -> None:
        """Store a result in one transaction. A manual mark stays unless its cell's basis has changed."""

        def work(connection: sql.Connection) -> None:
            self._store_result(connection, self._add_submission(connection, student, name, timestamp), result, bases)

        self.database.transaction(work)

    def store_earlier_bases(self, student: str, bases: dict[str, Basis]) -> None:
        """Record what markers saw of a submission that stock nbgrader or release 491c792 has graded."""
        markings = {cell: Marking(basis) for cell, basis in bases.items()}
        self.database.transaction(
            lambda connection: write_markings(connection, self._submission(connection, student), markings)
        )

    def review_withdrawn(self, student: str, record: Record, reworded: Collection[str]) -> None:
        """Forget the withdrawn marks that have been replaced, restore those of `reworded` cells, and flag the rest."""

        def work(connection: sql.Connection) -> None:
            assert record.result is not None
            submission = self._submission(connection, student)
            markings = read_markings(connection, submission)
            markings |= {cell: markings[cell].reworded() for cell in reworded if cell in markings}
            bases = {cell: marking.shown for cell, marking in markings.items()}
            self._store_cells(
                connection, submission, self._notebooks(connection, submission), record.result, markings, bases
            )

        self.database.transaction(work)

    def store_penalties(self, penalties: dict[str, float]) -> None:
        """Put each penalty on the submission's first notebook, so that nbgrader's own totals agree with ours."""

        def work(connection: sql.Connection) -> None:
            first = next(iter(self.ids.notebooks.values()))
            for student, penalty in penalties.items():
                submission = sql.select(_SUBMISSIONS.c.id).filter_by(
                    assignment_id=self.ids.assignment, student_id=student
                )
                value = sql.case((_NOTEBOOKS.c.notebook_id == first, penalty or None), else_=None)
                theirs = _NOTEBOOKS.c.assignment_id == submission.scalar_subquery()
                connection.execute(_NOTEBOOKS.update().where(theirs).values(late_submission_penalty=value))

        self.database.transaction(work)

    def _records(self, connection: sql.Connection) -> dict[str, Record]:
        records: dict[str, Record] = defaultdict(Record)
        names = {cell: name for name, cell in [*self.ids.graded.items(), *self.ids.commented.items()]}

        def rows(source: Any, *columns: Any) -> Any:
            query = sql.select(_SUBMISSIONS.c.student_id, *columns).select_from(source)
            return connection.execute(query.where(_SUBMISSIONS.c.assignment_id == self.ids.assignment))

        notebooks = _SUBMISSIONS.join(_NOTEBOOKS)
        g = _GRADES.c
        marks = (g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade)
        for student, cell, *grade in rows(notebooks.join(_GRADES), g.cell_id, *marks):
            records[student].grades[names[cell]] = Grade(*grade)
        for student, cell, comment in rows(notebooks.join(_COMMENTS), _COMMENTS.c.cell_id, _COMMENTS.c.manual_comment):
            if comment:
                records[student].comments[names[cell]] = comment
        for student, penalty in rows(notebooks, _NOTEBOOKS.c.late_submission_penalty):
            records[student].stored_penalty += penalty or 0.0
        results = _SUBMISSIONS.join(RESULTS, RESULTS.c.submission_id == _SUBMISSIONS.c.id)
        for student, version, content in rows(results, RESULTS.c.format, RESULTS.c.content):
            records[student].result = _read_result(version, content)
        markings = _SUBMISSIONS.join(MARKINGS, MARKINGS.c.submission_id == _SUBMISSIONS.c.id)
        for student, version, content in rows(markings, MARKINGS.c.format, MARKINGS.c.content):
            records[student].markings = parse_markings(version, content)
        return dict(records)

    def _store_result(
        self, connection: sql.Connection, submission: str, result: Result, bases: dict[str, Basis]
    ) -> None:
        notebooks = self._notebooks(connection, submission)
        query = sql.select(RESULTS.c.format, RESULTS.c.content).filter_by(submission_id=submission)
        stored = connection.execute(query).first()
        earlier = _read_result(*stored) if stored else None
        tests = sql.select(_GRADES.c.auto_score).where(_GRADES.c.notebook_id.in_(notebooks.values()))
        result = replace(result, earlier_score=_earlier_score(result, earlier, connection.scalars(tests).all()))
        self._store_cells(connection, submission, notebooks, result, read_markings(connection, submission), bases)
        connection.execute(RESULTS.delete().filter_by(submission_id=submission))
        connection.execute(
            RESULTS.insert(), {"submission_id": submission, "format": RESULT_FORMAT, "content": to_json(result)}
        )

    def _store_cells(
        self,
        connection: sql.Connection,
        submission: str,
        notebooks: dict[str, str],
        result: Result,
        markings: dict[str, Marking],
        bases: dict[str, Basis],
    ) -> None:
        """Write each cell's grade and comment, as they are to be once the formgrader shows `bases`."""
        shelved = self._unshelve(connection, submission)
        old_grades = _by_cell(connection, _GRADES, notebooks)
        old_comments = _by_cell(connection, _COMMENTS, notebooks)

        def new_row(cell: str, cell_id: str, into: Any) -> dict[str, Any]:
            row = {"id": api.new_uuid(), "cell_id": cell_id, "notebook_id": notebooks[cell.partition("/")[0]]}
            return row | {column: shelved[cell].get(column) for column in MARKERS_COLUMNS[into]}

        grades = {cell: old_grades.get(id_) or new_row(cell, id_, _GRADES) for cell, id_ in self.ids.graded.items()}
        comments = {
            cell: old_comments.get(id_) or new_row(cell, id_, _COMMENTS) for cell, id_ in self.ids.commented.items()
        }
        for cell in grades | comments:
            grade = grades.get(cell, {})
            comment = comments.get(cell, {})
            entered = Entered(grade.get("manual_score"), grade.get("extra_credit"))
            before = markings.get(cell) or Marking(bases[cell])
            markings[cell], entered = before.showing(bases[cell], entered, comment.get("manual_comment") or "")
            is_withdrawn = markings[cell].withdrawn is not None
            auto_score = _auto_score(cell, result, is_withdrawn=is_withdrawn)
            grade |= asdict(entered) | {"auto_score": auto_score}
            grade["needs_manual_grade"] = is_withdrawn or (auto_score is None and entered.manual_score is None)
            comment["auto_comment"] = _auto_comment(cell, result, is_graded=cell in grades)

        columns = ("auto_score", "needs_manual_grade", *MARKERS_COLUMNS[_GRADES])
        _insert_or_update(connection, _GRADES, list(grades.values()), old_grades, columns)
        _insert_or_update(connection, _COMMENTS, list(comments.values()), old_comments, ("auto_comment",))
        write_markings(connection, submission, markings)

    def _add_submission(self, connection: sql.Connection, student: str, name: str, timestamp: datetime | None) -> str:
        """Add the student and the submission if they are new, store its time, and return its id."""
        find_or_add(connection, _STUDENTS, {"id": student}, **_name_parts(name))
        submission = self._submission(connection, student)
        utc = timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp else None
        connection.execute(_SUBMISSIONS.update().filter_by(id=submission).values(timestamp=utc))
        return submission

    def _submission(self, connection: sql.Connection, student: str) -> str:
        return find_or_add(connection, _SUBMISSIONS, {"assignment_id": self.ids.assignment, "student_id": student})

    def _notebooks(self, connection: sql.Connection, submission: str) -> dict[str, str]:
        """Return the ids of a submission's notebooks, by name. Add those that are not there yet."""
        return {
            title: find_or_add(connection, _NOTEBOOKS, {"notebook_id": notebook, "assignment_id": submission})
            for title, notebook in self.ids.notebooks.items()
        }

    def _unshelve(self, connection: sql.Connection, submission: str) -> dict[str, dict[str, Any]]:
        """Remove from SHELF, and return, the manual marks and comments of cells that take them again."""
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        for cell, content in connection.execute(
            sql.select(SHELF.c.cell, SHELF.c.content).filter_by(submission_id=submission)
        ).all():
            entered = json.loads(content)
            if cell in (self.ids.commented if "manual_comment" in entered else self.ids.graded):
                values[cell] |= entered
                connection.execute(SHELF.delete().filter_by(submission_id=submission, cell=cell, content=content))
        return values


def _read_result(version: int, content: str) -> Result | None:
    """Return None for a result that is damaged or of an unknown version, so that the work is graded again."""
    with suppress(ValueError, msgspec.ValidationError):
        return from_json(content, Result) if version in READABLE_RESULT_FORMATS else None
    return None


def _by_cell(connection: sql.Connection, source: Any, notebooks: dict[str, str]) -> dict[str, dict[str, Any]]:
    # Lock the rows, so that a mark that is entered meanwhile is not overwritten. SQLite has locked the whole file.
    query = sql.select(source).where(source.c.notebook_id.in_(notebooks.values())).with_for_update()
    return {row.cell_id: row._asdict() for row in connection.execute(query)}


def _earlier_score(result: Result, earlier: Result | None, auto_scores: Sequence[float | None]) -> float | None:
    """Return the score before this run, if it differs. After stock nbgrader there is no result, only `auto_scores`."""
    if not earlier and not auto_scores:
        return None
    before = earlier.score if earlier else sum(score or 0.0 for score in auto_scores)
    return before if abs(before - result.score) > 1e-9 else None


def _auto_score(cell: str, result: Result, *, is_withdrawn: bool) -> float | None:
    """Return a test's score, or 0 for a blank answer unless a person has to look at it."""
    if cell in result.tests:
        return result.tests[cell].score
    return 0.0 if result.answers.get(cell) == "" and not result.documents and not is_withdrawn else None


def _auto_comment(cell: str, result: Result, *, is_graded: bool) -> str | None:
    """Return what the formgrader shows in an empty box for a comment."""
    blank = "No response." if result.answers.get(cell) == "" else ""
    beside = f"Also handed in: {listed(result.documents)}." if is_graded and result.documents else ""
    return f"{blank} {beside}".strip() or None


def _insert_or_update(
    connection: sql.Connection,
    into: Any,
    rows: list[dict[str, Any]],
    existing: dict[str, Any],
    columns: tuple[str, ...],
) -> None:
    """Add the rows that are new. In the others, write only these columns."""
    if new := [row for row in rows if row["cell_id"] not in existing]:
        connection.execute(into.insert(), new)
    if old := [
        {"row": row["id"]} | {name: row[name] for name in columns} for row in rows if row["cell_id"] in existing
    ]:
        connection.execute(into.update().where(into.c.id == sql.bindparam("row")), old)


def _name_parts(name: str) -> dict[str, str | None]:
    name = re.sub(r'[<>"]', "", name)[:128]  # the formgrader does not escape names everywhere
    first, last = split_name(name)
    return {"first_name": first or None, "last_name": last or None}
