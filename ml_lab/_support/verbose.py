"""What `-v` does: it prints ml_lab's log on stderr."""

import logging
import sys

from ml_lab._support.text import printable


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each message, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        # Messages quote students' file names, which could hold a terminal's control characters.
        print(printable(self.format(record), limit=100_000), file=sys.stderr)


def show_log(is_wanted: bool) -> None:
    handler = _StderrHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", datefmt="%H:%M:%S"))
    logger = logging.getLogger("ml_lab")
    logger.handlers = [handler] if is_wanted else []
    logger.setLevel(logging.DEBUG if is_wanted else logging.WARNING)
