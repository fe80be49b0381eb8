"""The fork server, from the grader's side."""

import multiprocessing
import subprocess
import sys
import time

import pytest

from ml_lab.sandbox import launch
from ml_lab.sandbox.launch import CAN_FORK, LaunchError, launcher_for
from tests.helpers.made_up_course import grade_class, hand_in, make_course, sheet


@pytest.mark.slow
@pytest.mark.skipif(not CAN_FORK, reason="only Linux has a fork server")
def test_a_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    (tmp_path / "broken_library.py").write_text("raise SystemExit('this library is broken')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    launcher = launcher_for(("broken_library",))
    while launcher.is_alive():
        time.sleep(0.05)
    with pytest.raises(LaunchError, match="this library is broken"):
        launcher.start(*multiprocessing.Pipe())


def grade_in_a_daemon(root):
    launch.CAN_FORK = False
    grade_class(root)


@pytest.mark.slow
def test_a_daemon_such_as_a_dask_worker_can_start_new_interpreters(tmp_path):
    hand_in(make_course(tmp_path), "ann")
    worker = multiprocessing.get_context("spawn").Process(target=grade_in_a_daemon, args=[tmp_path], daemon=True)
    worker.start()
    worker.join()
    assert sheet(tmp_path / "marks/grades.csv")["ann"]["auto_score"] == "6"


@pytest.mark.slow
@pytest.mark.skipif(not CAN_FORK, reason="only Linux has seccomp")
def test_under_another_seccomp_listener_as_in_wsl2_code_is_still_confined_and_the_gap_is_named(tmp_path):
    make_course(tmp_path)
    hand_in(tmp_path, "ann")
    hand_in(tmp_path, "bo", total=f"def total(x):\n    open({str(tmp_path / 'nbgrader_config.py')!r})\n    return 6")
    hand_in(tmp_path, "cy", total="def total(x):\n    __import__('socket').socket()\n    return 6")
    listen = "import pyseccomp as s; f = s.SyscallFilter(s.ALLOW); f.add_rule(s.NOTIFY, 'acct'); f.load()"
    command = [sys.executable, "-c", f"{listen}; from ml_lab.cli import main; main()", "grade", "sums"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [row["auto_score"] for row in sheet(tmp_path / "marks/sums/grades.csv").values()] == ["6", "3", "3"]
    assert "WSL2" in result.stdout
    assert "UNCONFINED" not in result.stdout
