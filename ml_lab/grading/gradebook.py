"""Recording results in nbgrader's gradebook, and reading back what markers have added."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from ml_lab.grading.assignment import Assignment
from ml_lab.grading.database import FORMAT, RESULTS, SHELF, Database, table
from ml_lab.grading.job import Result
from ml_lab.grading.lms.spelling import split_name
from ml_lab.grading.register import find_or_add, register

_STUDENTS, _SUBMISSIONS, _NOTEBOOKS = map(table, [api.Student, api.SubmittedAssignment, api.SubmittedNotebook])
_GRADES, _COMMENTS = table(api.Grade), table(api.Comment)


class Grade(NamedTuple):
    auto: float | None
    manual: float | None
    extra: float | None
    is_flagged: bool  # as needing a marker

    @property
    def score(self) -> float:
        return (self.manual if self.manual is not None else self.auto or 0.0) + (self.extra or 0.0)


@dataclass
class Record:
    """All that the gradebook holds on one submission. Cells are named NOTEBOOK/CELL."""

    result: Result | None = None
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalty: float = 0.0


class Gradebook:
    """One assignment's part of the gradebook."""

    def __init__(self, database: Database, assignment: Assignment) -> None:
        self.database, self.assignment = database, assignment
        self.ids = database.transaction(lambda connection: register(connection, assignment))

    def students(self) -> list[str]:
        return self.database.transaction(lambda connection: list(connection.scalars(sql.select(_STUDENTS.c.id))))

    def records(self) -> dict[str, Record]:
        return self.database.transaction(self._records)

    def record(self, student: str, name: str, timestamp: datetime | None, result: Result) -> None:
        """Store a result in one transaction. Manual marks and comments stay as they are."""
        self.database.transaction(lambda connection: self._record(connection, student, name, timestamp, result))

    def set_penalties(self, penalties: dict[str, float]) -> None:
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

        notebooks, g = _SUBMISSIONS.join(_NOTEBOOKS), _GRADES.c
        marks = (g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade)
        for student, cell, *grade in rows(notebooks.join(_GRADES), g.cell_id, *marks):
            records[student].grades[names[cell]] = Grade(*grade)
        for student, cell, comment in rows(notebooks.join(_COMMENTS), _COMMENTS.c.cell_id, _COMMENTS.c.manual_comment):
            if comment:
                records[student].comments[names[cell]] = comment
        for student, penalty in rows(notebooks, _NOTEBOOKS.c.late_submission_penalty):
            records[student].penalty += penalty or 0.0
        results = _SUBMISSIONS.join(RESULTS, RESULTS.c.submission_id == _SUBMISSIONS.c.id)
        for student, version, content in rows(results, RESULTS.c.format, RESULTS.c.content):
            records[student].result = Result.from_json(content) if version == FORMAT else None
        return dict(records)

    def _record(
        self, connection: sql.Connection, student: str, name: str, timestamp: datetime | None, result: Result
    ) -> None:
        find_or_add(connection, _STUDENTS, {"id": student}, **_name_parts(name))
        submission = find_or_add(
            connection, _SUBMISSIONS, {"assignment_id": self.ids.assignment, "student_id": student}
        )
        utc = timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp else None
        connection.execute(_SUBMISSIONS.update().filter_by(id=submission).values(timestamp=utc))
        notebooks = {
            title: find_or_add(connection, _NOTEBOOKS, {"notebook_id": notebook, "assignment_id": submission})
            for title, notebook in self.ids.notebooks.items()
        }
        stored = connection.scalar(sql.select(RESULTS.c.content).filter_by(submission_id=submission, format=FORMAT))
        earlier = Result.from_json(stored) if stored else None
        shelved = self._unshelve(connection, submission)
        grades, comments = (
            {
                row.cell_id: row._asdict()
                for row in connection.execute(sql.select(t).where(t.c.notebook_id.in_(notebooks.values())))
            }
            for t in (_GRADES, _COMMENTS)
        )
        known = [grade["auto_score"] or 0.0 for grade in grades.values()]
        before = earlier.score if earlier else sum(known) if known else result.score
        result.earlier_score = before if abs(before - result.score) > 1e-9 else None
        result.to_mark_again = []

        def row(cell: str, cell_id: str, existing: dict[str, Any], columns: tuple[str, ...]) -> dict[str, Any]:
            fresh = {"id": api.new_uuid(), "cell_id": cell_id, "notebook_id": notebooks[cell.partition("/")[0]]}
            return existing.get(cell_id) or fresh | {column: shelved[cell].get(column) for column in columns}

        new_grades = []
        for cell, cell_id in self.ids.graded.items():
            grade = row(cell, cell_id, grades, ("manual_score", "extra_credit"))
            auto = result.tests[cell].score if cell in result.tests else 0.0 if result.answers.get(cell) == "" else None
            if earlier and grade["manual_score"] is not None:
                was_waiting = cell in earlier.to_mark_again and grade.get("needs_manual_grade")
                if was_waiting or earlier.answers.get(cell, result.answers.get(cell)) != result.answers.get(cell):
                    result.to_mark_again.append(cell)
            needs = cell in result.to_mark_again or (auto is None and grade["manual_score"] is None)
            new_grades.append(grade | {"auto_score": auto, "needs_manual_grade": needs})
        new_comments = [
            row(cell, cell_id, comments, ("manual_comment",))
            | {"auto_comment": "No response." if result.answers.get(cell) == "" else None}
            for cell, cell_id in self.ids.commented.items()
        ]
        _store(connection, _GRADES, new_grades, grades, ("auto_score", "needs_manual_grade"))
        _store(connection, _COMMENTS, new_comments, comments, ("auto_comment",))
        connection.execute(RESULTS.delete().filter_by(submission_id=submission))
        connection.execute(
            RESULTS.insert(), {"submission_id": submission, "format": FORMAT, "content": result.to_json()}
        )

    def _unshelve(self, connection: sql.Connection, submission: str) -> dict[str, dict[str, Any]]:
        back = (SHELF.c.submission_id == submission) & SHELF.c.cell.in_([*self.ids.graded, *self.ids.commented])
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        for cell, content in connection.execute(sql.select(SHELF.c.cell, SHELF.c.content).where(back)).all():
            values[cell] |= json.loads(content)
        connection.execute(SHELF.delete().where(back))
        return values


def _store(
    connection: sql.Connection, into: Any, rows: list[dict[str, Any]], existing: dict[str, Any], ours: tuple[str, ...]
) -> None:
    """Add the rows that are new. Of the others, write only our own columns."""
    if new := [row for row in rows if row["cell_id"] not in existing]:
        connection.execute(into.insert(), new)
    if old := [{"row": row["id"]} | {name: row[name] for name in ours} for row in rows if row["cell_id"] in existing]:
        connection.execute(into.update().where(into.c.id == sql.bindparam("row")), old)


def _name_parts(name: str) -> dict[str, str | None]:
    name = re.sub(r'[<>"]', "", name)[:128]  # the formgrader does not escape names everywhere
    first, last = split_name(name)
    return {"first_name": first or None, "last_name": last or None}
