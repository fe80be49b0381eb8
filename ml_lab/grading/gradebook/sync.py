"""Updating the gradebook's list of an assignment's notebooks and cells, even when it already has submissions."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.database import SHELF, SHELF_FORMAT, table
from ml_lab.submission.notebook.cells import Cell

_ASSIGNMENTS = table(api.Assignment)
_NOTEBOOKS = table(api.Notebook)
_CELLS = table(api.BaseCell)
_SOURCES = table(api.SourceCell)
_SUBMITTED = table(api.SubmittedNotebook)
_GRADES = table(api.Grade)
_COMMENTS = table(api.Comment)
# nbgrader has a class, with a table, for each of these flags in a cell's metadata. A cell has a row for each flag set.
_METADATA_FLAGS = {api.GradeCell: "grade", api.SolutionCell: "solution", api.TaskCell: "task"}
# The same classes, by the name that nbgrader stores in the `type` column.
_CELL_CLASSES = {kind.__mapper__.polymorphic_identity: kind for kind in _METADATA_FLAGS}
# The columns that a marker fills in, which are never lost.
MARKERS_COLUMNS = {_GRADES: ("manual_score", "extra_credit"), _COMMENTS: ("manual_comment",)}


@dataclass
class Registered:
    """The ids of an assignment's rows in the gradebook, by name. Cells are named NOTEBOOK/CELL."""

    assignment: str
    notebooks: dict[str, str] = field(default_factory=dict)
    graded: dict[str, str] = field(default_factory=dict)  # the cells that carry points
    commented: dict[str, str] = field(default_factory=dict)  # the cells on which a marker can comment
    warnings: list[str] = field(default_factory=list)


def register(connection: sql.Connection, assignment: Assignment) -> Registered:
    """Do what `nbgrader generate_assignment` does to the gradebook, but also add and remove cells after grading."""
    course = assignment.directory.course_id or "default_course"
    find_or_add(connection, table(api.Course), {"id": course})
    ids = Registered(find_or_add(connection, _ASSIGNMENTS, {"name": assignment.name}, course_id=course))
    for original in assignment.originals:
        kernel = json.dumps(original.metadata.get("kernelspec", {}))
        key = {"name": original.name, "assignment_id": ids.assignment}
        ids.notebooks[original.name] = find_or_add(connection, _NOTEBOOKS, key, kernelspec=kernel)

    for name, notebook in connection.execute(
        sql.select(_NOTEBOOKS.c.name, _NOTEBOOKS.c.id).where(_NOTEBOOKS.c.assignment_id == ids.assignment)
    ).all():
        cells = assignment.registered.get(name, [])
        _register_cells(connection, name, notebook, cells, ids)
        _register_sources(connection, notebook, cells)
        if name not in ids.notebooks:
            connection.execute(_SUBMITTED.delete().where(_SUBMITTED.c.notebook_id == notebook))
            connection.execute(_NOTEBOOKS.delete().where(_NOTEBOOKS.c.id == notebook))
    return ids


def find_or_add(connection: sql.Connection, target: Any, key: dict[str, Any], **new: Any) -> str:
    """Return the id of the row with this key, which is added with the `new` values if there is none."""
    found = connection.scalar(sql.select(target.c.id).filter_by(**key))
    if found is None:
        found = key.get("id") or api.new_uuid()
        connection.execute(target.insert(), {"id": found} | key | new)
    return str(found)


def _register_cells(connection: sql.Connection, name: str, notebook: str, cells: list[Cell], ids: Registered) -> None:
    """Add, update and remove one notebook's cells, and note their ids in `ids`."""
    stored = {
        (row.name, row.type): row.id for row in connection.execute(sql.select(_CELLS).filter_by(notebook_id=notebook))
    }
    for cell in cells:
        points = {"max_score": cell.points, "cell_type": cell.kind}
        for type_name, cell_class in _CELL_CLASSES.items():
            if not cell.role.get(_METADATA_FLAGS[cell_class]):
                continue
            values = {} if cell_class is api.SolutionCell else points
            if (cell_id := stored.pop((cell.name, type_name), None)) is None:
                cell_id = find_or_add(
                    connection, _CELLS, {"name": cell.name, "notebook_id": notebook, "type": type_name}
                )
                connection.execute(table(cell_class).insert(), {"id": cell_id} | values)
            elif values:
                _update(connection, table(cell_class), cell_id, values)
            if cell_class is not api.SolutionCell:
                ids.graded[f"{name}/{cell.name}"] = cell_id
            if cell_class is not api.GradeCell:
                ids.commented[f"{name}/{cell.name}"] = cell_id

    archived: Counter[str] = Counter()
    for (cell_name, type_name), cell_id in stored.items():  # what is left is no longer in the notebook
        count = _archive_manual_marks(connection, f"{name}/{cell_name}", cell_id)
        if f"{name}/{cell_name}" not in ids.graded:  # or it has only become another kind of cell, and keeps its marks
            archived[cell_name] += count
        for cell_table in (table(_CELL_CLASSES[type_name]), _CELLS):
            connection.execute(cell_table.delete().where(cell_table.c.id == cell_id))
    ids.warnings += [
        f"The cell {cell_name} has left the assignment, or lost its points. Its manual marks and comments ({count}) "
        "no longer count, and come back if you restore it."
        for cell_name, count in archived.items()
        if count
    ]


def _register_sources(connection: sql.Connection, notebook: str, cells: list[Cell]) -> None:
    """Store the text and the checksum of each cell that stock nbgrader restores or compares."""
    named = [cell for cell in cells if cell.is_answer or cell.is_locked]
    is_removed = _SOURCES.c.name.not_in([cell.name for cell in named])
    connection.execute(_SOURCES.delete().where(_SOURCES.c.notebook_id == notebook, is_removed))
    for cell in named:
        source = {"cell_type": cell.kind, "locked": cell.is_locked, "source": cell.source}
        source["checksum"] = cell.role["checksum"]
        row = find_or_add(connection, _SOURCES, {"name": cell.name, "notebook_id": notebook}, **source)
        _update(connection, _SOURCES, row, source)


def _update(connection: sql.Connection, target: Any, row: str, values: dict[str, Any]) -> None:
    """Update the row with this id, but only if a value differs."""
    differs = sql.or_(*(target.c[column].is_distinct_from(value) for column, value in values.items()))
    connection.execute(target.update().where(target.c.id == row, differs).values(values))


def _archive_manual_marks(connection: sql.Connection, name: str, cell_id: str) -> int:
    """Delete a cell's grades and comments, after copying what markers entered to the table `SHELF`.

    They are restored from there if the cell returns to the assignment. Return the number of rows copied.
    """
    archived = []
    for source, columns in MARKERS_COLUMNS.items():
        query = sql.select(_SUBMITTED.c.assignment_id, *(source.c[column] for column in columns))
        for submission, *values in connection.execute(
            query.join_from(source, _SUBMITTED).where(source.c.cell_id == cell_id)
        ):
            if any(value is not None for value in values):
                content = json.dumps(dict(zip(columns, values, strict=True)))
                archived.append({"submission_id": submission, "cell": name, "format": SHELF_FORMAT, "content": content})
        connection.execute(source.delete().where(source.c.cell_id == cell_id))
    if archived:
        connection.execute(SHELF.insert(), archived)
    return len(archived)
