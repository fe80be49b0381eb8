"""Recording results in nbgrader's gradebook, and reading back what markers have added."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from ml_lab._support.json_records import from_json, to_json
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

    def store_result(self, student: str, name: str, timestamp: datetime | None, result: Result) -> None:
        """Store a result in one transaction. Manual marks and comments stay as they are."""
        self.database.transaction(lambda connection: self._store_result(connection, student, name, timestamp, result))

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
        return dict(records)

    def _store_result(
        self, connection: sql.Connection, student: str, name: str, timestamp: datetime | None, result: Result
    ) -> None:
        submission, notebooks = self._add_submission(connection, student, name, timestamp)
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

        query = sql.select(RESULTS.c.format, RESULTS.c.content).filter_by(submission_id=submission)
        stored = connection.execute(query).first()
        earlier = _read_result(*stored) if stored else None
        result = replace(
            result,
            earlier_score=_earlier_score(result, earlier, [grade["auto_score"] for grade in old_grades.values()]),
            to_mark_again=[
                cell for cell in grades if earlier and _needs_marking_again(grades[cell], cell, result, earlier)
            ],
        )

        blank = {cell for cell, digest in result.answers.items() if not digest}
        auto_scores = dict.fromkeys(blank, 0.0) | {cell: verdict.score for cell, verdict in result.tests.items()}
        for cell, grade in grades.items():
            is_unmarked = cell not in auto_scores and grade["manual_score"] is None
            grade["auto_score"] = auto_scores.get(cell)
            grade["needs_manual_grade"] = is_unmarked or cell in result.to_mark_again
        for cell, comment in comments.items():
            comment["auto_comment"] = "No response." if cell in blank else None

        _insert_or_update(connection, _GRADES, list(grades.values()), old_grades, ("auto_score", "needs_manual_grade"))
        _insert_or_update(connection, _COMMENTS, list(comments.values()), old_comments, ("auto_comment",))
        connection.execute(RESULTS.delete().filter_by(submission_id=submission))
        connection.execute(
            RESULTS.insert(), {"submission_id": submission, "format": RESULT_FORMAT, "content": to_json(result)}
        )

    def _add_submission(
        self, connection: sql.Connection, student: str, name: str, timestamp: datetime | None
    ) -> tuple[str, dict[str, str]]:
        """Return the id of the submission and, by name, those of its notebooks. Add whatever is not there yet."""
        find_or_add(connection, _STUDENTS, {"id": student}, **_name_parts(name))
        submission = find_or_add(
            connection, _SUBMISSIONS, {"assignment_id": self.ids.assignment, "student_id": student}
        )
        utc = timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp else None
        connection.execute(_SUBMISSIONS.update().filter_by(id=submission).values(timestamp=utc))
        return submission, {
            title: find_or_add(connection, _NOTEBOOKS, {"notebook_id": notebook, "assignment_id": submission})
            for title, notebook in self.ids.notebooks.items()
        }

    def _unshelve(self, connection: sql.Connection, submission: str) -> dict[str, dict[str, Any]]:
        """Remove from SHELF, and return, the manual marks and comments of cells that are in the assignment again."""
        back = (SHELF.c.submission_id == submission) & SHELF.c.cell.in_([*self.ids.graded, *self.ids.commented])
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        for cell, content in connection.execute(sql.select(SHELF.c.cell, SHELF.c.content).where(back)).all():
            values[cell] |= json.loads(content)
        connection.execute(SHELF.delete().where(back))
        return values


def _read_result(version: int, content: str) -> Result | None:
    return from_json(content, Result) if version in READABLE_RESULT_FORMATS else None


def _by_cell(connection: sql.Connection, source: Any, notebooks: dict[str, str]) -> dict[str, dict[str, Any]]:
    query = sql.select(source).where(source.c.notebook_id.in_(notebooks.values()))
    return {row.cell_id: row._asdict() for row in connection.execute(query)}


def _earlier_score(result: Result, earlier: Result | None, auto_scores: list[float | None]) -> float | None:
    """Return the score before this run, if it differs. After stock nbgrader there is no result, only `auto_scores`."""
    if not earlier and not auto_scores:
        return None
    before = earlier.score if earlier else sum(score or 0.0 for score in auto_scores)
    return before if abs(before - result.score) > 1e-9 else None


def _needs_marking_again(grade: dict[str, Any], cell: str, result: Result, earlier: Result) -> bool:
    """Say whether a marker's score is for an answer that has changed since, in this run or in an earlier one."""
    has_changed = cell in earlier.answers and earlier.answers[cell] != result.answers.get(cell)
    is_still_waiting = cell in earlier.to_mark_again and bool(grade.get("needs_manual_grade"))
    return grade["manual_score"] is not None and (has_changed or is_still_waiting)


def _insert_or_update(
    connection: sql.Connection, into: Any, rows: list[dict[str, Any]], existing: dict[str, Any], ours: tuple[str, ...]
) -> None:
    """Add the rows that are new. In the others, write only the columns `ours`, and so none of a marker's."""
    if new := [row for row in rows if row["cell_id"] not in existing]:
        connection.execute(into.insert(), new)
    if old := [{"row": row["id"]} | {name: row[name] for name in ours} for row in rows if row["cell_id"] in existing]:
        connection.execute(into.update().where(into.c.id == sql.bindparam("row")), old)


def _name_parts(name: str) -> dict[str, str | None]:
    name = re.sub(r'[<>"]', "", name)[:128]  # the formgrader does not escape names everywhere
    first, last = split_name(name)
    return {"first_name": first or None, "last_name": last or None}
