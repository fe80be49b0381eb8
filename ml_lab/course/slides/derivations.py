"""A displayed formula as lines, each of which can have a reason and be shown in a step of its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ml_lab._support.errors import UserError
from ml_lab.course.references import EQUATION_TAG

_TOKEN = re.compile(r"\\(?:begin|end)\{[^}]*\}|\\\\(?:\[[\d.]+\w\w\])?|\\.|.", re.DOTALL)
_NUMBER = re.compile(r"\(\s*(\d+\.\d+)\s*\)\s*[.,;]?\s*(?:\\\\)?")  # with whatever may end a line of TeX
_INDENT = re.compile(r"\s*&\s*(\\q?quad\b\s*)?")
_BRACKETED = re.compile(r"\{[^{}]*\}|\([^()]*\)")
_OWN_REASON = re.compile(r"&&\s*\\text\{([^{}]*)\}")
_FULL_STOP = re.compile(r"(?<!\\)(?<!\\right)[.,]$")  # or comma, which ends the chapter's sentence
_RELATION = re.compile(r"[=<>]|\\(approx|propto|leq?|geq?)\b")


@dataclass(frozen=True)
class Line:
    tex: str
    reason: str  # Markdown
    number: str  # the chapter's number for the equation that ends on this line


def read_display(source: str, equation: Callable[[str], str]) -> list[Line]:
    r"""Read what stands between `$$` and `$$`. `equation` returns the TeX that has a number in the chapter.

    >>> [line.tex for line in read_display("y &= 2x % why \n &= 6", str)]
    ['y = 2x', '\\hphantom{y} = 6']
    """
    lines, left_side = [], ""
    for row in filter(str.strip, _split(source, "\n")):
        tex, *reasons = (part.strip() for part in re.split(r"(?<!\\)%", row))
        parts = _rows_of(equation(found[1]) if (found := _NUMBER.fullmatch(tex)) else tex)
        if len(reasons) > len(parts):
            raise UserError(f"{tex} has more reasons ({len(reasons)}) than lines ({len(parts)}). Each % begins one")
        for part, reason in zip(parts, reasons + [""] * len(parts), strict=False):
            reason = reason or "".join(_OWN_REASON.findall(part))
            left, *right = (cell.strip() for cell in _split(_OWN_REASON.sub("", EQUATION_TAG.sub("", part)), "&"))
            if right and left_side and (not left or (left == left_side and right[0].startswith("="))):
                start = rf"\hphantom{{{left_side}}}"  # the same chain of equalities goes on
            else:
                start = left or (r"\quad" if _RELATION.match(right[0] if right else "") else "")
                left_side = left if right else ""
            text = f"{start} " + r" \quad ".join(filter(None, right))
            lines.append(Line(_FULL_STOP.sub("", text.strip()), reason, "".join(EQUATION_TAG.findall(part)[:1])))
    return lines


def _rows_of(tex: str) -> list[str]:
    """Split at each line break, but join what the chapter breaks only so that it fits a phone."""
    rows: list[str] = []
    for row in filter(str.strip, _split(tex, "\\\\")):
        if rows and (indent := _INDENT.match(row)) and _continues(rows[-1], row[indent.end() :]):
            rows[-1] += " " + row[indent.end() :]
        else:
            rows.append(row)
    return rows


def _continues(above: str, row: str) -> bool:
    """Say whether a row is the rest of a long sum, or the right side of a left side that stands alone."""
    if _RELATION.match(row):
        return not _RELATION.search(_BRACKETED.sub("", above))  # the = in p(y = 1) does not count
    return bool(re.match(r"[+-]|\\(times|cdot)\b", row))


def _split(tex: str, separator: str) -> list[str]:
    """Split at each separator that is outside all braces and environments, such as a matrix."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(tex):
        depth += (token == "{" or token.startswith(r"\begin{")) - (token == "}" or token.startswith(r"\end{"))
        if depth == 0 and token.startswith(separator):
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise UserError("the braces of this formula, or its \\begin and \\end, do not match")
    return parts
