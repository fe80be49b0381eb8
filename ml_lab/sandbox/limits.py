"""The limits on the resources that a submission may use."""

from dataclasses import dataclass

from ml_lab._support.files import MB

TASKS = 64  # processes and threads at one time
DISK_BYTES = 256 * MB  # in the scratch folder, beyond the assignment's own files
DISK_ENTRIES = 10_000  # files and folders in the scratch folder
OPEN_FILES = 256
MESSAGE_BYTES = 32 * MB  # one reply from the student's process
TEXT_CHARACTERS = 20_000  # of a cell's output
IMAGE_BYTES = 8 * MB  # of a notebook's figures
CELL_TIMES = 60  # a notebook's time limit, as a multiple of the time limit for one cell


@dataclass(frozen=True)
class Limits:
    """The limits that an instructor can change."""

    seconds: float  # for one cell: see course/time_limit.py
    memory: int = 2048 * MB  # beyond what Python and its libraries hold at the start
