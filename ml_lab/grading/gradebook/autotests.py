"""Support for the tests that `nbgrader generate_assignment` generates from `### AUTOTEST` lines."""

import re
from dataclasses import replace

import sqlalchemy as sql
from nbformat.v4 import new_code_cell
from nbgrader import api
from nbgrader.preprocessors import ClearHiddenTests, InstantiateTests

from ml_lab._support.errors import UserError
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.database import Database, table


def with_generated_tests(assignment: Assignment, database: Database) -> Assignment:
    """Return the assignment with each AUTOTEST cell replaced by the test that nbgrader stored in the gradebook.

    In the source notebook these lines are only comments, so any answer would pass.
    """
    sources = table(api.SourceCell)
    notebooks = table(api.Notebook)
    assignments = table(api.Assignment)
    query = sql.select(notebooks.c.name, sources.c.name, sources.c.source, sources.c.checksum)
    query = query.select_from(sources.join(notebooks).join(assignments)).where(assignments.c.name == assignment.name)
    rows = database.transaction(lambda connection: connection.execute(query).all())
    stored = {(row[0], row[1]): row[2:] for row in rows}  # (source, checksum) by (notebook, cell)

    word = InstantiateTests(config=assignment.config).autotest_delimiter
    hashed = InstantiateTests(config=assignment.config).hashed_delimiter
    directive = re.compile(rf"(?m)^\s*#+\s*({re.escape(hashed)}\s+)?{re.escape(word)}(?!\w)")
    originals = []
    registered = {}
    for original in assignment.originals:
        cells = list(original.cells)  # as handed out
        full_cells = list(assignment.registered[original.name])  # with the hidden tests
        hidden = dict(original.with_hidden)
        for k, cell in enumerate(full_cells):
            if cell.is_test and directive.search(cell.source):
                source, checksum = stored.get((original.name, cell.name), (cell.source, ""))
                if source == cell.source:
                    raise UserError(
                        f"{cell.name} uses {word}. First run: nbgrader generate_assignment {assignment.name}"
                    )
                visible = new_code_cell(source, metadata={"nbgrader": cell.role})
                ClearHiddenTests(config=assignment.config).preprocess_cell(visible, {}, k)
                full_cells[k] = replace(cell, source=source, role=cell.role | {"checksum": checksum})
                cells[k] = replace(cells[k], source=visible.source)
                hidden.pop(cell.name, None)
                if visible.source.strip() != source.strip():
                    hidden[cell.name] = source
        originals.append(replace(original, cells=cells, with_hidden=hidden))
        registered[original.name] = full_cells
    return replace(assignment, originals=tuple(originals), registered=registered)
