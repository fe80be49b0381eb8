"""What runs on Gradescope: it grades one upload and writes results.json. It does not need nbgrader.

A child process does the grading. This one keeps root's right to write the results, and stops the child in time.
"""

import json
import multiprocessing
import os
import sys
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from ml_lab._support.files import replace_file
from ml_lab._support.json_records import from_json
from ml_lab.grading.gradescope.container import CONTAINER_FILE, SPEC_FILE, Container
from ml_lab.grading.gradescope.rounds import grade_in_rounds
from ml_lab.sandbox.confine import why_unconfined
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.files import in_folder
from ml_lab.submission.intake.student_file import read_files

_NOBODY = 65534  # the id of the unprivileged user and group


def main(root: Path) -> None:
    """Grade the upload under `root`, which is Gradescope's autograder folder, and write the results after each test.

    If the grader itself fails, no results are left, so Gradescope reports a failure and not a score of zero.
    """
    seconds = from_json((root / "source" / CONTAINER_FILE).read_text(encoding="utf-8"), Container).grading_seconds
    deadline = time.monotonic() + seconds
    path = root / "results" / "results.json"
    receiver, sender = multiprocessing.Pipe(duplex=False)
    grader = multiprocessing.get_context("fork").Process(target=_grade, args=(root, seconds, sender))
    grader.start()
    sender.close()
    with suppress(EOFError):
        while (seconds_left := deadline - time.monotonic()) > 0 and receiver.poll(seconds_left):
            replace_file(path, receiver.recv_bytes())
        print(f"Stopped after {seconds:g} s. For more time, give ml-lab gradescope --minutes.", file=sys.stderr)
        grader.kill()
    grader.join()
    if (grader.exitcode or 0) > 0:  # it is negative if the child was killed, and the results then say how far it got
        path.unlink(missing_ok=True)
        sys.exit(1)


def _grade(root: Path, seconds: float, sender: Connection) -> None:
    private = [root / name for name in ("source", "submission", "results")]
    spec = from_json((root / "source" / SPEC_FILE).read_text(encoding="utf-8"), GradingSpec)
    spec = replace(spec, settings=replace(spec.settings, private_folders=tuple(map(str, private))))
    handed_in = read_files(list(in_folder(root / "submission")))
    if cause := why_unconfined():
        print(f"Warning: the student's code is not confined, because {cause}.", file=sys.stderr)
        _drop_root_privileges(private)
    grade_in_rounds(spec, handed_in, seconds, lambda results: sender.send_bytes(json.dumps(results, indent=1).encode()))


def _drop_root_privileges(private: list[Path]) -> None:
    """Make the folders readable by root alone, and become an unprivileged user.

    Gradescope runs this as root. Without Landlock, nothing else keeps a student's code out of these folders.
    """
    if os.geteuid() == 0:
        for folder in private:
            folder.chmod(0o700)
        os.chdir("/")
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
