"""The connection to nbgrader's gradebook, and our three tables in it, which nbgrader's own commands ignore."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from nbgrader import api, dbutil

from ml_lab._support.errors import UserError

T = TypeVar("T")

# The versions of the JSON in our tables.
RESULT_FORMAT = 2
READABLE_RESULT_FORMATS = (1, 2)  # version 1 has no `hint` and `see` in its verdicts, and they are read as empty
SHELF_FORMAT = 1
CLASS_LIST_FORMAT = 1

_OURS = sql.MetaData()
# A `Result` for each submission. If its version cannot be read, the submission is simply graded again.
RESULTS = sql.Table(
    "ml_lab_result",
    _OURS,
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)
# Manual marks and comments on cells that were removed from the assignment. They are restored if the cell is.
SHELF = sql.Table(
    "ml_lab_shelf",
    _OURS,
    sql.Column("submission_id", sql.String(32), nullable=False),
    sql.Column("cell", sql.String(300), nullable=False),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)
# A `ClassMember` for each student of an assignment, as of the last run.
CLASS_LIST = sql.Table(
    "ml_lab_class_list",
    _OURS,
    sql.Column("assignment_id", sql.String(32), primary_key=True),
    sql.Column("position", sql.Integer, primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)
_VERSION = sql.Table("alembic_version", sql.MetaData(), sql.Column("version_num", sql.String(32), nullable=False))


class Database:
    def __init__(self, url: str, root: Path, *, on_wait: Callable[[], None]) -> None:
        address = sql.make_url(url)
        self.name = str(address.database)
        self._on_wait = on_wait
        if is_sqlite := address.get_backend_name() == "sqlite":
            address = address.set(database=str(root / self.name))
        self._engine = sql.create_engine(
            address, connect_args={"timeout": 2, "isolation_level": None} if is_sqlite else {}
        )
        if is_sqlite:  # lock the file when a transaction begins, and make CREATE TABLE part of the transaction
            sql.event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        self.transaction(_create_missing_tables)

    def transaction(self, work: Callable[[sql.Connection], T]) -> T:
        """Do all of the work or none of it. While another program holds the gradebook, wait."""
        while True:
            try:
                with self._engine.begin() as connection:
                    return work(connection)
            except sql.exc.DatabaseError as error:
                cause = str(error.orig).splitlines()[0]
                if "locked" not in cause:
                    advice = "Run nbgrader db upgrade" if "no such column" in cause else "Check the file and the disk"
                    raise UserError(f"{self.name}: {cause}. {advice}, then run this again.") from None
            self._on_wait()
            time.sleep(0.2)

    def close(self) -> None:
        self._engine.dispose()


def table(model: Any) -> Any:
    """Return the table behind one of nbgrader's classes. The classes are slow: they sum scores on every load."""
    return model.__table__


def _create_missing_tables(connection: sql.Connection) -> None:
    existing = set(sql.inspect(connection).get_table_names())
    api.Base.metadata.create_all(connection)
    _OURS.create_all(connection)
    if not existing:  # a new gradebook gets the schema's version, as nbgrader gives it by running alembic
        from alembic.script import ScriptDirectory

        _VERSION.create(connection)
        connection.execute(_VERSION.insert(), {"version_num": ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()})
    # Without these indexes, the time to record a submission grows with the class.
    for name, column in [("grade", "notebook_id"), ("comment", "notebook_id"), ("submitted_notebook", "assignment_id")]:
        index = f"ml_lab_{name}_{column}"
        if index not in {known["name"] for known in sql.inspect(connection).get_indexes(name)}:
            quoted = connection.dialect.identifier_preparer.quote(name)
            connection.exec_driver_sql(f"CREATE INDEX {index} ON {quoted} ({column})")
