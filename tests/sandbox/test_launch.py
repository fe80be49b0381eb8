"""The fork server, from the grader's side."""

import multiprocessing
import time

import pytest

from ml_lab.sandbox.launch import CAN_FORK, LaunchError, launcher_for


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
