from itertools import combinations

import numpy as np
import pytest
from matplotlib.collections import LineCollection

from ml_lab.plots import figure, network


def drawn(sizes, **options):
    fig, ax = figure()
    network(ax, sizes, **options)
    fig.draw_without_rendering()
    return ax


def edges(ax):
    return [s for lines in ax.collections if isinstance(lines, LineCollection) for s in lines.get_segments()]


def test_every_unit_is_joined_to_every_unit_of_the_next_layer():
    assert len({segment.tobytes() for segment in edges(drawn([2, 3, 4]))}) == 2 * 3 + 3 * 4


def test_each_weight_is_written_on_the_edge_between_its_two_units():
    W = np.array([[1, 2, -3], [4, 5, 6]])
    ax = drawn([2, 3], weights=[W], labels=["ab", "cde"])
    place = {text.get_text(): np.array(text.get_position()) for text in ax.texts}
    for (i, j), w in np.ndenumerate(W):
        start, end, number = place["ab"[i]], place["cde"[j]], place[str(w).replace("-", "−")]
        np.testing.assert_allclose(number, start + number[0] * (end - start), atol=1e-12)


@pytest.mark.parametrize("sizes", [(2, 2, 1), (2, 3, 2), (3, 3, 1), (2, 4, 1), (1, 7, 1)])
def test_no_text_overlaps_or_leaves_the_figure(sizes):
    weights = [np.full(sizes[k : k + 2], -0.25) for k in range(2)]
    ax = drawn(sizes, weights=weights, labels=[["$h_1$"] * n for n in sizes], titles=["inputs", "hidden", "outputs"])
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > sum(sizes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_wide_layer_shows_its_ends_and_its_size():
    ax = drawn([1000, 1], labels=[[f"x{i}" for i in range(1000)], None], weights=[np.zeros((1000, 1))])
    assert len(edges(ax)) == 6
    assert {"x0", "x999", "1,000"} <= {text.get_text() for text in ax.texts}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sizes", [3]),
        ("sizes", [2, 0]),
        ("sizes", [2, 1.5]),
        ("labels", [["a"], None]),
        ("labels", [None]),
        ("titles", ["a"]),
        ("weights", [np.ones((3, 2))]),
        ("weights", [np.full((2, 3), np.nan)]),
    ],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        drawn(**{"sizes": [2, 3], name: value})
