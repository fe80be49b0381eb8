"""The connection to nbgrader's gradebook, and our two tables in it. Stock commands ignore those."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from nbgrader import api, dbutil

from ml_lab._support.errors import UserError

T = TypeVar("T")

FORMAT = 1  # of the JSON in our tables

_OURS = sql.MetaData()
# A result is only a saved computation: one in another format is graded again.
RESULTS = sql.Table(
    "ml_lab_result",
    _OURS,
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)
# Manual marks and comments whose cell has left the assignment. They come back with it.
SHELF = sql.Table(
    "ml_lab_shelf",
    _OURS,
    sql.Column("submission_id", sql.String(32), nullable=False),
    sql.Column("cell", sql.String(300), nullable=False),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("content", sql.Text, nullable=False),
)
_VERSION = sql.Table("alembic_version", sql.MetaData(), sql.Column("version_num", sql.String(32), nullable=False))


class Database:
    def __init__(self, url: str, root: Path, *, on_wait: Callable[[], None]) -> None:
        address = sql.make_url(url)
        self.name, self._on_wait = str(address.database), on_wait
        if is_sqlite := address.get_backend_name() == "sqlite":
            address = address.set(database=str(root / self.name))
        self._engine = sql.create_engine(
            address, connect_args={"timeout": 2, "isolation_level": None} if is_sqlite else {}
        )
        if is_sqlite:  # take the lock at the start, and let a transaction hold changes to the tables too
            sql.event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        self.transaction(_prepare)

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
    """Return the table behind one of nbgrader's classes. Its ORM adds up scores in subqueries on every load."""
    return model.__table__


def _prepare(connection: sql.Connection) -> None:
    existing = set(sql.inspect(connection).get_table_names())
    api.Base.metadata.create_all(connection)
    _OURS.create_all(connection)
    if not existing:  # as nbgrader does, but without starting alembic's command
        from alembic.script import ScriptDirectory

        _VERSION.create(connection)
        connection.execute(_VERSION.insert(), {"version_num": ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()})
    # Without these, the time to record a submission grows with the class.
    for name, column in [("grade", "notebook_id"), ("comment", "notebook_id"), ("submitted_notebook", "assignment_id")]:
        index = f"ml_lab_{name}_{column}"
        if index not in {known["name"] for known in sql.inspect(connection).get_indexes(name)}:
            quoted = connection.dialect.identifier_preparer.quote(name)
            connection.exec_driver_sql(f"CREATE INDEX {index} ON {quoted} ({column})")
