"""The gradebook's table of what each mark was given for, and of the marks that have been withdrawn."""

import msgspec
import sqlalchemy as sql

from ml_lab._support.errors import UserError
from ml_lab._support.json_records import from_json, to_json
from ml_lab.grading.gradebook.marking import Marking

_FORMAT = 1
# For each submission, a `Marking` by NOTEBOOK/CELL. Those of cells that have left the assignment are kept.
MARKINGS = sql.Table(
    "ml_lab_marking",
    sql.MetaData(),
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)


def parse_markings(version: int, content: str) -> dict[str, Marking]:
    if version != _FORMAT:
        raise UserError("The gradebook has marks from a newer version of ml_lab. Grade with that version.")
    try:
        return from_json(content, dict[str, Marking])
    except (ValueError, msgspec.ValidationError):
        raise UserError(
            f"The gradebook's table {MARKINGS.name} is damaged. Restore the gradebook from a backup."
        ) from None


def read_markings(connection: sql.Connection, submission: str) -> dict[str, Marking]:
    query = sql.select(MARKINGS.c.format, MARKINGS.c.content).filter_by(submission_id=submission)
    stored = connection.execute(query).first()
    return parse_markings(*stored) if stored else {}


def write_markings(connection: sql.Connection, submission: str, markings: dict[str, Marking]) -> None:
    connection.execute(MARKINGS.delete().filter_by(submission_id=submission))
    connection.execute(
        MARKINGS.insert(), {"submission_id": submission, "format": _FORMAT, "content": to_json(markings)}
    )
