import inspect
import os
import random
import re
import runpy
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab import regression
from ml_lab.grading.reports.similarity import MAX_PAIRS, similar_pairs
from tests.helpers.support import ROOT

function = runpy.run_path(str(ROOT / "benchmarks" / "similarity.py"))["function"]
REFERENCE = {"reference": inspect.getsource(inspect.getmodule(regression.ridge))}


def own_work(n):
    rng = random.Random(0)
    return {f"s{k:02}": function(rng, 6) + function(rng, 6) for k in range(n)}


def labels(work, given="", sources=REFERENCE):
    return [(pair.left, pair.right) for pair in similar_pairs(work, given=given, sources=sources)]


def test_real_independent_solutions_resemble_neither_each_other_nor_the_reference():
    paths = [
        ROOT / "tests/assignments/variants/ridge_lasso.py",
        ROOT / "ml_lab/checks/exercises/_ridge_lasso/sparsity.py",
    ]
    assert labels({path.stem: path.read_text(encoding="utf-8") for path in paths}) == []


@pytest.mark.parametrize("n", [5, 30])
def test_a_ring_of_five_is_found_under_new_names_and_comments(n):
    work = own_work(n)
    for k in range(1, 5):
        work[f"s{k:02}"] = re.sub(r"\b(X|weights)\b", f"mine{k}", work["s00"]).replace("\n", f"  # step {k}\r\n")
    pairs = similar_pairs(work, given="", sources={})
    assert len(pairs) == 10
    assert all(pair.right < "s05" and pair.left_share == pair.right_share == 1 for pair in pairs)


def test_a_pasted_reference_function_is_found_and_marked():
    work = own_work(30)
    own = work["s07"] = "class Mine:\n    pass\n" + work["s07"]
    work["s07"] += inspect.getsource(regression.ridge)
    (pair,) = similar_pairs(work, given="", sources=REFERENCE)
    assert (pair.left, pair.right, pair.right_is_source) == ("s07", "reference", True)
    assert 0.1 < pair.left_share < 0.5
    assert pair.left_pieces[0][0].startswith(own)
    assert [shared for _, shared in pair.left_pieces[:2]] == [False, True]


def test_given_code_counts_for_nothing():
    handed_out = function(random.Random(1), 20)
    work = {name: handed_out + code for name, code in own_work(3).items()}
    assert len(labels(work)) == 3
    assert labels(work, handed_out, {"model": handed_out}) == []


def test_short_answers_that_coincide_are_not_shown():
    rng = random.Random(2)
    usual = [[function(rng, 1) for _ in range(3)] for _ in range(8)]
    work = {f"s{k}": "".join(rng.choices(ways, [6, 3, 1])[0] for ways in usual) for k in range(60)}
    assert labels(work, sources={"model": "".join(ways[0] for ways in usual)}) == []


def test_large_rings_do_not_crowd_out_a_pair():
    work = {name: code + function(random.Random(name), 9) for name, code in own_work(3).items()}
    copies = {f"{name}_{k}": work[name] for name in ("s00", "s01", "s02") for k in range(5)}
    found = labels(copies | dict.fromkeys("ab", function(random.Random(3), 9)))
    assert len(found) == MAX_PAIRS
    assert found[-1] == ("a", "b")


@given(st.text(" \n\r\t\ufeff\"'#\\x1.(é"), st.text())
def test_the_pieces_make_up_the_code(before, after):
    code = own_work(1)["s00"]
    work = {"a": before + "\n" + code + after, "b": code, "c": code, "empty": ""}
    pairs = similar_pairs(work, given="", sources={})
    assert ("b", "c") in [(pair.left, pair.right) for pair in pairs]
    for pair in pairs:
        assert "".join(text for text, _ in pair.left_pieces) == work[pair.left]
        assert 0 < pair.left_share <= 1


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_hash_seed():
    one, two, three = own_work(3).values()
    work = {"a": one + two, "b": two + three}
    script = f"from ml_lab.grading.reports.similarity import *; print(similar_pairs({work}, given='', sources={{}}))"
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "12"
    }
    assert outputs == {f"{similar_pairs(work, given='', sources={})}\n"}
    assert "Pair(" in outputs.pop()
