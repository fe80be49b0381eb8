"""The due date and the extensions in nbgrader's tables, which its formgrader and `nbgrader db` set."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sql
from nbgrader import api

from ml_lab.grading.gradebook.database import Database, table


def read_deadlines(database: Database, assignment: str) -> tuple[datetime | None, dict[str, timedelta]]:
    """Return an assignment's due date, and the extra time of each student who has any, by their key."""
    assignments = table(api.Assignment)
    submissions = table(api.SubmittedAssignment)
    is_ours = assignments.c.name == assignment
    extended = sql.select(submissions.c.student_id, submissions.c.extension).join_from(submissions, assignments)

    def work(connection: sql.Connection) -> tuple[datetime | None, dict[str, timedelta]]:
        due = connection.scalar(sql.select(assignments.c.duedate).where(is_ours))
        rows = connection.execute(extended.where(is_ours, submissions.c.extension.is_not(None)))
        return due and due.replace(tzinfo=UTC), {student: extra for student, extra in rows if extra}

    return database.transaction(work)
