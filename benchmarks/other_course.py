"""A made-up assignment of somebody else's course, which runs in a real kernel: pandas, a figure and hidden tests."""

import random

from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.helpers.made_up_course import graded_cell, hand_in, hidden, make_course, notebook

NAME = "sums"
SETUP = """%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

sales = pd.read_csv("sales.csv")
sales.head()"""
# For each exercise: its answer, a slip in it, its visible test and its hidden test.
EXERCISES = {
    "tidy": (
        "def tidy(table):\n    return table.dropna().reset_index(drop=True)",
        (".reset_index(drop=True)", ""),
        "assert len(tidy(sales)) == 1800",
        "assert tidy(sales).index[-1] == 1799",
    ),
    "totals": (
        "totals = sales.groupby('shop').amount.sum()\ntotals",
        ("sum", "mean"),
        "assert len(totals) == 7",
        "assert totals.sum() == sales.amount.sum()",
    ),
    "spread": (
        "def spread(x):\n    return np.std(x, ddof=1)\n\nprint(spread(sales.day))",
        ("ddof=1", "ddof=0"),
        "assert spread([2, 2]) == 0",
        "assert spread([1, 2, 3]) == 1",
    ),
    "slope": (
        "def slope(x, y):\n    return np.polyfit(x, y, 1)[0]",
        ("[0]", "[1]"),
        "assert np.isclose(slope([0, 1], [2, 4]), 2)",
        "assert np.isclose(slope([0, 1, 2], [5, 4, 3]), -1)",
    ),
    "chart": (
        "axes = sales.amount.plot.hist(bins=12)\naxes.set_xlabel('Amount');",
        ("12", "10"),
        "assert axes.get_xlabel()",
        "assert len(axes.patches) == 12",
    ),
}


def make_class(root, size):
    """Of each student's answers, 70% are right, 22% have a slip and 8% are blank."""
    cells = [new_markdown_cell("# Sales\n\nA made-up assignment on a made-up table."), graded_cell("setup", SETUP)]
    for name, (answer, _, visible, secret) in EXERCISES.items():
        cells.append(graded_cell(name, f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION", solution=True))
        cells.append(graded_cell(f"{name}_test", f"{visible}\n{hidden(secret)}", points=2))
    make_course(root, sums=notebook(*cells, new_code_cell("sales.describe()")))
    rows = [f"{k % 7},{k},{k * 37 % 101 if k % 10 else ''}" for k in range(2000)]
    (root / "source" / NAME / "sales.csv").write_text("\n".join(["shop,day,amount", *rows]), encoding="utf-8")
    rng = random.Random(0)
    for k in range(size):
        answers = {}
        for name, (answer, slip, *_) in EXERCISES.items():
            choices = [answer, answer.replace(*slip), "raise NotImplementedError()"]
            answers[name] = rng.choices(choices, [70, 22, 8])[0] + f"\n# student {k}"
        hand_in(root, f"s{k:04}", **answers)
    return root
