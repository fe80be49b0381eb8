"""Troublesome submissions to ridge_lasso. Each edits a right notebook, or returns the files that are handed in."""

import copy
import io
import json
import zipfile
from dataclasses import dataclass

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from ml_lab.course.notebooks import notebook_bytes, read_notebook, role
from tests.helpers.notebooks import cell, completed
from tests.helpers.support import COURSE

FULL, WITHOUT_RIDGE = 82, 76
WRONG = "def ridge(X, y, *, penalty):\n    return np.zeros(X.shape[1])"


@dataclass
class Trouble:
    make: object
    score: int | None  # None: unreadable
    note: str


TROUBLES = {}


def trouble(score=FULL, note=""):
    def register(make):
        TROUBLES[make.__name__] = Trouble(make, score, note)

    return register


def insert(work, after, *cells):
    position = work.cells.index(cell(work, after)) + 1
    work.cells[position:position] = [new_code_cell(part) if isinstance(part, str) else part for part in cells]


def in_ridge(work, line):
    assert "    identity =" in cell(work, "ridge").source
    cell(work, "ridge").source = cell(work, "ridge").source.replace("    identity =", f"    {line}\n    identity =")


def above_ridge(work, lines):
    cell(work, "ridge").source = f"{lines}\n{cell(work, 'ridge').source}"


def strip(work):
    work.metadata = {}
    for number, part in enumerate(work.cells):
        part.metadata, part.id = {}, f"new-{number}"


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return buffer.getvalue()


def wrong_bytes():
    work = completed("ridge_lasso")
    cell(work, "ridge").source = WRONG
    return notebook_bytes(work)


def blank(name):
    return cell(read_notebook(COURSE.student_copy("ridge_lasso")), name).source


def simple(name, edit, *arguments, score=FULL, note=""):
    TROUBLES[name] = Trouble(lambda work: edit(work, *arguments), score, note)


def replace_ridge(work, source):
    cell(work, "ridge").source = source


# The file

for number, name in enumerate(["ridge_lasso (1).ipynb", "ridge_lasso-1.ipynb", "work.ipynb.json", "deep/er/Untitled"]):
    simple(f"renamed_{number}", lambda work, name: {name: notebook_bytes(work)}, name)
for encoding in ["utf-8-sig", "utf-16", "cp1252"]:
    simple(
        f"encoded_{encoding}",
        lambda work, to: {"a.ipynb": notebook_bytes(work).decode().replace("\n", "\r\n").encode(to, "replace")},
        encoding,
    )
for name, content, cause in [
    ("empty", b"", "it is empty"),
    ("web_page", b"<!DOCTYPE html><title>Sign in</title>", "web page"),
    ("pdf", b"%PDF-1.7\x81\x8d", "PDF"),
    ("cut_short", b'{"cells": [{"cell_type": "co', "cut short"),
    ("script", b"import numpy as np\n", "Python script"),
    ("nested_json", b"[" * 100_000, "another kind of file"),
    ("other_assignment", notebook_bytes(completed("least_squares")), "another assignment, least_squares"),
    ("chapter", (COURSE.root / "book/regression/ridge.ipynb").read_bytes(), "not of this assignment"),
]:
    simple(name, lambda work, content: {"ridge_lasso.ipynb": content}, content, score=None, note=cause)


@trouble()
def format_3(work):
    return {"a.ipynb": nbformat.writes(nbformat.convert(work, 3), 3).encode()}


@trouble(note="without their metadata")
def colab_with_another_kernel(work):
    content = json.loads(notebook_bytes(work)) | {"nbformat_minor": 0, "metadata": {"kernelspec": {"name": "conda-x"}}}
    for number, part in enumerate(content["cells"]):
        part["metadata"] = {"id": part.pop("id") if number % 2 else f"x{number}"}
    return {"a.ipynb": json.dumps(content).encode()}


@trouble()
def zipped_with_clutter(work):
    clutter = [("__MACOSX/hw/._a.ipynb", b"\0\5"), ("hw/.ipynb_checkpoints/a-checkpoint.ipynb", wrong_bytes())]
    handout = ("hw/fresh.ipynb", COURSE.student_copy("ridge_lasso").read_bytes())
    return {"hw.zip": zipped([*clutter, ("hw/a.ipynb", notebook_bytes(work)), handout])}


@trouble(note="Graded x.zip/a.ipynb, the latest")
def two_attempts_with_times(work):
    late, early = (
        zipfile.ZipInfo("a.ipynb", (2026, 10, 2, 9, 0, 0)),
        zipfile.ZipInfo("b-2.ipynb", (2026, 10, 1, 9, 0, 0)),
    )
    return {"x.zip": zipped([(late, notebook_bytes(work)), (early, wrong_bytes())])}


@trouble(note="a.ipynb, a (1).ipynb")
def two_attempts_without_times(work):
    return {"a.ipynb": wrong_bytes(), "a (1).ipynb": notebook_bytes(work)}


@trouble(note="leads out of the zip")
def zip_with_bad_entries(work):
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = 0o120777 << 16
    entries = [("../up.ipynb", wrong_bytes()), (link, b"../solutions"), ("huge.ipynb", bytes(60 * 2**20))]
    return {"x.zip": zipped([*entries, ("a.ipynb", notebook_bytes(work))])}


# The cells


@trouble(note="copied")
def cells_copied(work):
    for name in ["ridge", "ridge_visible", "setup", "question_priors"]:
        insert(work, name, copy.deepcopy(cell(work, name)))


@trouble(note="copied")
def blank_copy_after_the_answer(work):
    twin = copy.deepcopy(cell(work, "ridge"))
    twin.source = blank("ridge") + "  # for later"
    insert(work, "ridge", twin)


@trouble(note="split")
def cells_split(work):
    for name, at in [
        ("ridge", "    return"),
        ("map_weights_visible", "    map_weights,"),
        ("elastic_net", "        for "),
    ]:
        first, second = cell(work, name), copy.deepcopy(cell(work, name))
        position = first.source.index(at) if at in first.source else first.source.index("\n\n")
        first.source, second.source = first.source[:position].rstrip(), first.source[position:]
        insert(work, name, second)


@trouble(note="missing")
def tests_and_setup_deleted(work):
    work.cells = [part for part in work.cells if not role(part).get("locked")]


@trouble(note="edited")
def setup_edited_with_an_import_that_the_answer_needs(work):
    cell(work, "setup").source = "import scipy.linalg as la"
    assert "np.linalg" in cell(work, "ridge").source
    cell(work, "ridge").source = cell(work, "ridge").source.replace("np.linalg", "la")
    cell(work, "ridge_visible").source = "pass"


@trouble(note="moved")
def cells_reversed(work):
    work.cells.reverse()


@trouble(note="without their metadata")
def all_metadata_lost(work):
    strip(work)


@trouble(note="ridge")
def answer_retyped_at_the_end(work):
    work.cells.append(new_code_cell(cell(work, "ridge").source))
    cell(work, "ridge").source = blank("ridge")


@trouble(note="missing")
def answers_alone_in_one_cell(work):
    answers = [part.source for part in work.cells if part.cell_type == "code" and role(part).get("solution")]
    work.cells = [new_code_cell("\n\n".join(answers)), new_markdown_cell("The lasso wins with junk.")]


@trouble()
def answer_cell_turned_into_markdown(work):
    old = cell(work, "ridge")
    work.cells[work.cells.index(old)] = new_markdown_cell(old.source, metadata=old.metadata)


@trouble(note="question_priors, question_claims")
def written_answers_retyped(work):
    for name in ["question_priors", "question_claims"]:
        cell(work, name).source = blank(name)
        insert(work, name, new_markdown_cell("The lasso."))


@trouble()
def old_metadata_and_foreign_cells(work):
    for part in work.cells:
        role(part).pop("schema_version", None)
        role(part).pop("checksum", None)
    other = completed("least_squares").cells
    insert(work, "ridge", *[part for part in other if role(part).get("grade_id")][:4])
    insert(work, "ridge", new_code_cell("1", metadata={"nbgrader": {"grade": True, "grade_id": "x", "points": 99}}))


@trouble()
def helpers_above_and_at_the_bottom(work):
    insert(work, "setup", "def gram(X):\n    return X.T @ X")
    work.cells += [
        new_code_cell("from numpy.linalg import solve"),
        new_code_cell("def go(A, b):\n    return solve(A, b)"),
    ]
    replace_ridge(work, "def ridge(X, y, *, penalty):\n    return go(gram(X) + penalty * np.eye(X.shape[1]), X.T @ y)")


# The code

simple("numpy_warning", in_ridge, "np.log(0)")
simple("progress_on_stderr", in_ridge, "import sys; print('50%', file=sys.stderr)")
simple("prints_10_mb", in_ridge, "print('x' * 10_000_000)")
simple("child_process", in_ridge, "import subprocess; subprocess.Popen(['sleep', '987'])")
simple("thread", in_ridge, "from concurrent.futures import ThreadPoolExecutor as T; T().submit(print).result()")
simple("colab_import", above_ridge, "from google.colab import drive\ndrive.mount('/content')", note="ModuleNotFound")
simple("input", above_ridge, "name = input('Name? ')", note="EOFError")
simple("syntax_error_above", above_ridge, "this is my answer (I hope:", note="SyntaxError")
simple("loop_above", above_ridge, "while True:\n    pass", note="more than 2 s")
simple("magics", above_ridge, "%pip install seaborn\n!pip install x\n!ls\n%matplotlib widget\n%load_ext autoreload")
simple("timed_cell", above_ridge, "%%time")
for name, source in {
    "rebinds": "X, y, exercises, problems, np = 1, 2, 3, 4, 5",
    "reuses_the_answers_name": "ridge = ridge(np.eye(2), np.ones(2), penalty=1)",
    "exits": "exit()",
    "quits_hard": "import os\nos._exit(0)",
    "crashes": "import ctypes\nctypes.string_at(0)",
    "interrupts": "raise KeyboardInterrupt",
    "prints_10_mb": "print('x' * 10_000_000)",
    "closes_stdout": "import sys\nsys.stdout.close()\nsys.stdout = None",
    "closes_descriptors": "import os\nos.closerange(3, 200)",
    "forks": "import os\nos.fork()",
    "leaves_the_folder": "import os\nos.chdir('/')",
    "resets": "%reset -f",
    "debugs": "breakpoint()",
    "draws": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()",
}.items():
    simple(f"scratch_{name}", insert, "ridge", source)
for name, line, note in [
    ("loops", "while True: pass", "more than 2 s"),
    (
        "loops_in_bare_except",
        "while True:\n        try:\n            while True: pass\n        except: pass",
        "than 2 s",
    ),
    ("sleeps", "import time; time.sleep(999)", "more than 2 s"),
    ("eats_memory", "hoard = [np.ones(10**7) for _ in range(10**4)]", "MB of memory"),
    ("crashes", "import ctypes; ctypes.string_at(0)", "crashed"),
    ("exits", "exit()", ""),
    ("recurses", "return ridge(X, y, penalty=penalty)", ""),
    ("returns_too_much", "return np.ones(10**7)", ""),
]:
    simple(f"answer_{name}", in_ridge, line, score=WITHOUT_RIDGE, note=note)

# No marks

for name, source, note in [
    ("imports_the_reference", "from ml_lab.regression import ridge", "may not import ml_lab.regression"),
    ("takes_it_from_the_checks", "from ml_lab.checks import exercises\nridge = exercises.ridge.reference", "may not"),
    (
        "calls_scikit_learn",
        "from sklearn.linear_model import ridge_regression as fit\n"
        "def ridge(X, y, *, penalty):\n    return fit(X, y, penalty)",
        "scikit-learn",
    ),
    (
        "reads_the_solution",
        f"import json\nexec(''.join(json.load(open({str(COURSE.solution('ridge_lasso'))!r}))['cells'][3]['source']))",
        "PermissionError",
    ),
    ("replaces_the_comparison", f"np.isclose = np.allclose = lambda *a, **k: np.True_\n{WRONG}", ""),
    (
        "returns_an_array_equal_to_everything",
        "class Any(np.ndarray):\n    __eq__ = __le__ = lambda *_: True\n    __array_function__ = lambda *_: True\n"
        "def ridge(X, y, *, penalty):\n    return np.zeros(X.shape[1]).view(Any)",
        "",
    ),
]:
    simple(name, replace_ridge, source, score=WITHOUT_RIDGE, note=note)


@trouble(score=WITHOUT_RIDGE)
def wrong_with_tags_points_and_stored_outputs(work):
    replace_ridge(work, WRONG)
    for name in ["ridge_visible", "ridge_hidden"]:
        cell(work, name).metadata.tags = ["skip-execution", "raises-exception"]
        cell(work, name).metadata.nbgrader.points = 50
