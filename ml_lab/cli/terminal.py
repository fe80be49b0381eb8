"""Printing to the terminal, and showing progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

# Without markup, brackets in a file name or in a student's output stay text.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Print each line in its Rich style."""
    for line, style in lines:
        console.print(line, style=style)


@contextmanager
def progress_display() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that shows what is starting and the fraction done: as a bar, or in a log as lines."""
    if not console.is_terminal:
        shown = ""

        def show(text: str, done: float) -> None:
            nonlocal shown
            if text != shown:
                console.print(f"{text}...")
            shown = text

        yield show
        return
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()]
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda text, done: bar.update(task, description=text, completed=done)
