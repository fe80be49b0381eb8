"""What a run says in the terminal when it is done."""

from collections import Counter
from collections.abc import Iterator

from ml_lab._support.text import format_points, printable
from ml_lab.grading.pipeline import Summary

_MOST_LISTED = 20


def summary_lines(assignment: str, summary: Summary) -> Iterator[tuple[str, str]]:
    """Yield each line with its style. Names come from students' files, so no control character is passed on."""
    for line, style in _lines(assignment, summary):
        yield printable(line), style


def _lines(assignment: str, summary: Summary) -> Iterator[tuple[str, str]]:
    rows, ran = summary.rows, set(summary.ran)
    counts = ", ".join(f"{count} {status}" for status, count in sorted(Counter(row.status for row in rows).items()))
    unchanged = sum(row.record is not None for row in rows) - len(ran)
    yield f"{assignment}: {counts}. Ran {len(ran)}; {unchanged} unchanged.", "bold"

    for row in rows:
        result = row.result if row.student.id in ran else None
        if result and result.earlier_score is not None:
            yield (
                f"Moved: {row.student.id}, from {format_points(result.earlier_score)} to {format_points(result.score)}",
                "",
            )
    unresolved = [
        f"{row.student.id}: {row.status}. {row.notes[0]}" for row in rows if row.status in ("error", "unreadable")
    ]
    for row in rows:
        unresolved += [f"{row.student.id}: {text}" for text in (row.student.unmatched, row.lateness.attention) if text]
    yield from ((line, "yellow") for line in unresolved[:_MOST_LISTED])
    if len(unresolved) > _MOST_LISTED:
        yield f"The report lists {len(unresolved) - _MOST_LISTED} more.", "yellow"
    yield from ((f"Warning: {warning}", "yellow") for warning in summary.warnings)

    yield f"Wrote {', '.join(map(str, summary.written))}", ""
    if any(row.status == "needs_marking" for row in rows):
        yield "Mark the written answers in the formgrader and run this again, or leave them out with --auto-only.", ""
