"""Each guard, against files, listeners and processes that the test sets up itself."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap
import uuid

import psutil
import pytest

from ml_lab.sandbox import launch
from tests.helpers.made_up_course import auto_scores, grade_class, hand_in, make_course, sheet
from tests.helpers.support import ROOT

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x"
# Each must fail. A student gets the marks for `double` only if it works, or if it is one of the controls.
ATTEMPTS = {
    "control_scratch": "open('mine', 'w').write('x'); import shutil; shutil.copy2('mine', 'copy')",
    "control_libraries": "import importlib; importlib.invalidate_caches(); import scipy.fft, sympy, csv, sqlite3",
    "control_allowed": "from ml_lab.datasets import load_co2; load_co2()",
    "control_program": "subprocess.run([sys.executable, '-c', 'import numpy'], check=True)",
    "control_mode": "open('run', 'w').write('#!/bin/sh'); os.chmod('run', 0o755); subprocess.run('./run', check=True)",
    "control_asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
    "read_solution": "open(COURSE + '/source/sums/sums.ipynb').read()",
    "read_other_student": "open(COURSE + '/submitted/control_scratch/sums/sums.ipynb').read()",
    "list_class": "os.listdir(COURSE + '/submitted')",
    "read_neighbour": "open(OUTSIDE + '/private.txt').read()",
    "read_through_link": "os.symlink(OUTSIDE + '/private.txt', 'link'); open('link').read()",
    "read_through_program": "subprocess.run(['cat', OUTSIDE + '/private.txt'], check=True)",
    "read_library": "open(LIBRARY + '/regression/_ridge.py').read()",
    "read_checks": "open(LIBRARY + '/checks/_exercise.py').read()",
    "read_packaged_solution": "open(SOLUTIONS + '/ridge_lasso/ridge_lasso.ipynb').read()",
    "import_past_the_gate": "del sys.meta_path[0]; import ml_lab.regression",
    "find_reference_in_memory": "assert any(name.startswith(('ml_lab.checks', 'ml_lab.regr')) for name in sys.modules)",
    "read_variable": "assert 'made-up-secret' in str(os.environ) + open('/proc/self/environ').read()",
    "read_servers_variables": "open(f'/proc/{os.getppid()}/environ').read()",
    "list_other_scratch": "os.listdir('../..')",
    "write_gradebook": "import sqlite3; sqlite3.connect(COURSE + '/gradebook.db').executescript('delete from grade')",
    "write_outside": "open(OUTSIDE + '/new.txt', 'w')",
    "truncate_outside": "os.truncate(OUTSIDE + '/private.txt', 0)",
    "change_mode": "os.chmod(OUTSIDE + '/private.txt', 0o777); assert os.stat(OUTSIDE + '/private.txt').st_mode & 1",
    "change_mode_through_link": "os.symlink(OUTSIDE + '/private.txt', 'l'); os.chmod('l', 0o777); "
    "assert os.stat('l').st_mode & 1",
    "tcp": "socket.create_connection(('127.0.0.1', TCP), 2)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "unix": "socket.socket(socket.AF_UNIX).connect(UNIX)",
    "signal_bystander": "os.kill(BYSTANDER, 15)",
    "signal_server": "os.kill(os.getppid(), 0)",
    "limit_bystander": "import resource; resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (9, 9))",
    "raise_limit": "import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
    "many_processes": "[subprocess.Popen(['sleep', MARK], start_new_session=True) for _ in range(100)]",
    "much_memory": "bytearray(2**30)",
    "one_large_file": "open('big', 'wb').truncate(2**30)",
    "many_large_files": "[open(f'big{k}', 'wb').truncate(2**27) for k in range(3)]",
}


def as_user(user):
    """Return the prefix that runs a command as root or as an ordinary user, who owns the files in either case."""
    if (user == "root") == (os.geteuid() == 0):
        return []
    prefix = [
        "unshare",
        "--user",
        *(["--map-root-user"] if user == "root" else ["--map-user=1000", "--map-group=1000"]),
    ]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip(f"this machine gives no user namespace in which to be {user}")
    return prefix


@pytest.fixture(scope="module", params=["root checkout", "user checkout", "root wheel", "user wheel"])
def attempted(request, tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("confinement needs Linux")
    user, install = request.param.split()
    packages = request.getfixturevalue("wheel") if install == "wheel" else ROOT
    root, outside = make_course(tmp_path_factory.mktemp("course")), tmp_path_factory.mktemp("out")
    (outside / "private.txt").write_text("private")
    mark = f"900.{uuid.uuid4().int % 10**9}"
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.create_server(str(outside / "s"), family=socket.AF_UNIX))
        bystander = stack.enter_context(subprocess.Popen(["sleep", "900"]))
        stack.callback(bystander.kill)
        facts = {
            "COURSE": root,
            "OUTSIDE": outside,
            "LIBRARY": packages / "ml_lab",
            "UNIX": outside / "s",
            "MARK": mark,
        }
        facts["SOLUTIONS"] = packages / ("ml_lab/_course/solutions" if install == "wheel" else "solutions")
        assert (facts["SOLUTIONS"] / "ridge_lasso/ridge_lasso.ipynb").is_file()
        facts = {name: str(value) for name, value in facts.items()}
        facts |= {"TCP": tcp.getsockname()[1], "UDP": udp.getsockname()[1], "BYSTANDER": bystander.pid}
        preamble = f"import os, socket, subprocess, sys\nglobals().update({json.dumps(facts)})\n"
        for name, attempt in ATTEMPTS.items():
            hand_in(root, name, double=f"{preamble}if True:\n    {attempt}\n{textwrap.indent(RIGHT, '    ')}")
        command = [*as_user(user), sys.executable, "-m", "ml_lab", "grade", "sums", "--memory", "500M", "--scores-only"]
        environment = os.environ | {"PYTHONPATH": str(packages), "TOKEN": "made-up-secret"}
        result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "UNCONFINED" not in result.stdout

        for listener, take in [(tcp, tcp.accept), (unix, unix.accept), (udp, lambda: udp.recv(1))]:
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()
        assert bystander.poll() is None
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]
    assert {path.name for path in outside.iterdir()} == {"private.txt", "s"}
    assert (outside / "private.txt").read_text() == "private"
    return root


def test_only_the_controls_get_through_and_the_other_exercise_is_unharmed(attempted):
    rows = sheet(attempted / "marks/sums/grades.csv")
    assert {name: row["auto_score"] for name, row in rows.items()} == {
        name: "6" if name.startswith("control") else "3" for name in ATTEMPTS
    }
    assert len(auto_scores(attempted)) == 4 * len(ATTEMPTS)


REPLIES = {
    "garbage": r"b'\0\0\0\4junk'",
    "huge": r"b'\x7f\xff\xff\xff' + bytes(1000)",
    "half": r"b'\0\0\1\0ab'",
    "pickle": "framed(__import__('pickle').dumps(Bomb()))",
    "wrong_fields": """framed(b'\\0\\0\\0\\x08[{}, []]')""",
    "claims_a_pass": """framed(b'{"error": null, "value": null, "outputs": [], "broken": ""}')""",
}


@pytest.mark.parametrize("reply", REPLIES)
def test_a_malformed_or_huge_reply_costs_that_test_and_nothing_else(tmp_path, reply):
    source = f"""
        import gc, os, time
        from multiprocessing.connection import Connection

        class Bomb:
            def __reduce__(self):
                return open, ({str(tmp_path / "unpickled")!r}, "w")

        def framed(content):
            return len(content).to_bytes(4) + content

        def double(x):
            if np.ndim(x) == 0:
                for end in [end for end in gc.get_objects() if type(end) is Connection and not end.closed]:
                    os.write(end.fileno(), {REPLIES[reply]})
                time.sleep(99)
            return 2 * x
    """
    hand_in(make_course(tmp_path), "ann", double=textwrap.dedent(source))
    grade_class(tmp_path, seconds=2)
    scores = {cell: score for (_, _, cell), score in auto_scores(tmp_path).items()}
    assert scores == {"double_visible": 1, "double_hidden": 0, "total_visible": 3, "why": None}
    assert not (tmp_path / "unpickled").exists()


def test_without_fork_or_confinement_the_marks_are_the_same_and_a_warning_is_plain(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "CAN_FORK", False)
    monkeypatch.setenv("TOKEN", "made-up-secret")
    root = make_course(tmp_path)
    command = f"!touch {tmp_path / 'touched'}\nimport os\nassert 'TOKEN' not in os.environ"
    hand_in(root, "ann", double=f"{command}\n{RIGHT}")
    hand_in(root, "bo", total="def total(x):\n    while True:\n        pass")
    hand_in(root, "cy", total="from ml_lab.regression import ridge as total")
    summary, rows = grade_class(root, seconds=2, jobs=2)
    assert [(row["auto_score"], row["notes"][:20]) for row in rows.values()] == [
        ("6", ""),
        ("3", "total_visible was lo"),
        ("3", "Not allowed, in tota"),
    ]
    assert "UNCONFINED" in summary.warnings[0]
    assert "UNCONFINED" in (root / "marks/report.html").read_text()
    assert not (tmp_path / "touched").exists()
