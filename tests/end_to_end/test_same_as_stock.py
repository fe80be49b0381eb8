"""Made-up courses, composed at random from Jupyter's features, get the same score in every cell as from nbgrader."""

import random
import shutil

import pytest
from nbformat.v4 import new_markdown_cell

from tests.helpers.jupyter_features import FEATURES, FILES
from tests.helpers.made_up_course import auto_scores, grade_class, graded_cell, hand_in, make_course, notebook
from tests.helpers.notebooks import nbgrader

pytestmark = pytest.mark.slow


def compose(title, names):
    cells = [new_markdown_cell(f"# The {title} notebook of a made-up assignment")]
    for name in names:
        feature = FEATURES[name]
        cells += [graded_cell(f"{name}_given", feature.given)] if feature.given else []
        cells += [graded_cell(name, "pass", solution=True), graded_cell(f"{name}_test", feature.test, points=1)]
    return notebook(*cells)


@pytest.mark.parametrize("seed", [0, 1])
def test_every_cells_score_equals_stocks(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))  # where stock's kernels keep what %store is given
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # which would stop ipykernel from passing on a child process's output
    rng = random.Random(seed)
    names = rng.sample(sorted(FEATURES), len(FEATURES))
    cut = rng.randrange(10, len(names) - 10)
    parts = {"first": names[:cut], "second": names[cut:]}
    root = make_course(tmp_path / "ours", **{title: compose(title, part) for title, part in parts.items()})
    for name, text in FILES.items():
        (root / "source/sums" / name).parent.mkdir(exist_ok=True)
        (root / "source/sums" / name).write_text(text)
    (root / "source/sums/tool.sh").chmod(0o755)
    half = set(rng.sample(names, len(names) // 2))
    is_right = {"ann": half.__contains__, "bo": lambda name: name not in half}
    for student, knows in is_right.items():
        for title, part in parts.items():
            answers = {name: FEATURES[name].right if knows(name) else FEATURES[name].wrong for name in part}
            hand_in(root, student, name=title, **answers)
    stock = shutil.copytree(root, tmp_path / "stock")
    nbgrader("generate_assignment", "sums", cwd=stock)
    nbgrader("autograde", "sums", cwd=stock)
    grade_class(root)

    theirs = auto_scores(stock)
    assert len(theirs) == 2 * len(FEATURES)
    assert [key for key, score in theirs.items() if (score == 1) != is_right[key[0]](key[2][: -len("_test")])] == []
    assert auto_scores(root) == theirs
