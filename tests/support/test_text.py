"""A student's text stays text, in a terminal and in a spreadsheet."""

import csv
import io
import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from ml_lab._support.text import one_line, without_formulas


@given(st.text("a=+-@;,\t\r\n \"'", max_size=12))
@example('x;"=1+1')
@example("x\n=1")
def test_no_separator_makes_a_formula_of_a_cell(text):
    buffer = io.StringIO()
    csv.writer(buffer).writerow([without_formulas(text), "next"])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(buffer.getvalue(), newline=""), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert without_formulas(text).replace("'", "") == text.replace("'", "")


def test_one_line_has_no_control_or_break_and_keeps_every_script():
    line = one_line("".join(map(chr, range(0x3000))))
    assert len(line.splitlines()) == 1
    assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, line))
    assert not {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"} & set(
        map(unicodedata.bidirectional, line)
    )
    assert one_line("Zoë\r\nعلی\u200cرضا \x9b31m李") == "Zoë علی\u200cرضا 李"
