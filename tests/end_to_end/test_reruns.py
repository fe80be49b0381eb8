"""Nothing is lost: reruns, changed tests, interruptions, a full disk, and runs that meet."""

import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest
from nbgrader.api import Gradebook

from ml_lab.cli.summary import summary_lines
from ml_lab.course.notebooks import read_notebook
from ml_lab.grading.gradebook import autograded_folder
from tests.helpers.made_up_course import auto_scores, grade_class, graded_cell, hand_in, make_course, sheet
from tests.helpers.notebooks import cell, save

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "ml_lab", "grade", "sums", "--jobs", "1", "--out", "marks"]
WRONG = "def total(x):\n    return 0"


@pytest.fixture
def root(tmp_path):
    hand_in(make_course(tmp_path), "ann")
    hand_in(tmp_path, "bo", total=WRONG)
    return tmp_path


def mark(root, student, score, comment=None):
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "made_up") as gradebook:
        grade = gradebook.find_grade("why", "sums", "sums", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.find_comment("why", "sums", "sums", student).manual_comment = comment
        gradebook.db.commit()


def change_source(root, change):
    source = read_notebook(root / "source/sums/sums.ipynb")
    change(source)
    save(source, root / "source/sums/sums.ipynb")


def test_a_rerun_runs_only_what_changed(root):
    assert sorted(grade_class(root)[0].ran) == ["ann", "bo"]
    assert grade_class(root)[0].ran == grade_class(root, scores_only=True)[0].ran == []
    hand_in(root, "bo")
    summary, rows = grade_class(root)
    assert (summary.ran, rows["bo"]["auto_score"]) == (["bo"], "6")
    (root / "autograded/ann/sums/sums.ipynb").unlink()
    assert grade_class(root)[0].ran == ["ann"]
    assert len(grade_class(root, force=True)[0].ran) == len(grade_class(root, seconds=21)[0].ran) == 2


def test_an_added_test_moves_marks_and_keeps_the_markers_work(root):
    grade_class(root)
    mark(root, "ann", 3.5, "Say *why* $a+b=b+a$ is enough.")
    assert grade_class(root)[1]["ann"]["total"] == "9.5"
    change_source(
        root, lambda source: source.cells.insert(9, graded_cell("total_new", "assert total(X[:2]) == 1", points=2))
    )
    summary, rows = grade_class(root)
    assert [line for line, _ in summary_lines("sums", summary) if "Moved" in line] == ["Moved: ann, from 6 to 8"]
    assert (rows["ann"]["total"], rows["bo"]["status"], rows["bo"]["total"]) == ("11.5", "needs_marking", "")
    page = (root / "marks/feedback/ann.html").read_text()
    assert "11.5 of 12 points" in page
    assert "<em>why</em> <math" in page


def test_manual_marks_outlive_their_cell(root):
    grade_class(root)
    mark(root, "ann", 3, "Good.")
    before = (root / "source/sums/sums.ipynb").read_bytes()
    change_source(root, lambda source: source.cells.remove(cell(source, "why")))
    summary, rows = grade_class(root)
    assert rows["ann"]["total"] == "6"
    assert "come back" in summary.warnings[0]
    (root / "source/sums/sums.ipynb").write_bytes(before)
    assert grade_class(root)[1]["ann"]["total"] == "9"
    assert "Good." in (root / "marks/feedback/ann.html").read_text()


def test_a_written_answer_that_changes_after_marking_is_queued_again(root):
    grade_class(root)
    mark(root, "ann", 4)
    hand_in(root, "ann", total=WRONG)
    assert grade_class(root)[1]["ann"]["total"] == "7"
    hand_in(root, "ann", why="I no longer know.")
    assert grade_class(root)[1]["ann"]["status"] == grade_class(root, force=True)[1]["ann"]["status"] == "needs_marking"
    mark(root, "ann", 0)
    assert grade_class(root)[1]["ann"]["total"] == "6"


def test_the_report_counts_an_answer_as_marked_even_with_no_points(root):
    second = graded_cell("how", "By adding.", solution=True, points=1, markdown=True)
    change_source(root, lambda source: source.cells.append(second))
    hand_in(root, "ann")
    grade_class(root)
    assert "why (2)" in (root / "marks/report.html").read_text()
    mark(root, "ann", 0)
    grade_class(root)
    assert "why (1)" in (root / "marks/report.html").read_text()


def test_a_result_that_was_edited_by_hand_is_kept(root):
    grade_class(root)
    (root / "marks/grades.csv").write_text("mine")
    summary, rows = grade_class(root)
    assert (root / "marks/grades.kept-1.csv").read_text() == "mine"
    assert "grades.kept-1.csv" in summary.warnings[0]
    assert len(rows) == 2


def test_a_locked_gradebook_is_waited_for(root):
    grade_class(root)
    with closing(sqlite3.connect(root / "gradebook.db", check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        threading.Timer(5, other.commit).start()
        assert len(grade_class(root, force=True)[0].ran) == 2


def test_our_own_failure_is_an_error_with_no_score(root, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ml_lab.submission.grade.repair", lambda *_: 1 / 0)
        rows = grade_class(root)[1]
    assert {(row["status"], row["auto_score"], row["total"]) for row in rows.values()} == {("error", "", "")}
    assert len(grade_class(root)[0].ran) == 2


def test_after_a_full_disk_a_rerun_does_what_is_left(root, monkeypatch):
    write = autograded_folder.write_files

    def until_full(path, content):
        if "bo" in path.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(autograded_folder, "write_files", until_full)
        with pytest.raises(OSError, match="No space"):
            grade_class(root)
    summary, rows = grade_class(root)
    assert (summary.ran, [row["auto_score"] for row in rows.values()]) == (["bo"], ["6", "3"])


@pytest.fixture
def slow_class(tmp_path):
    root = make_course(tmp_path / "course")
    for k in range(8):
        pause = "import subprocess, time\nsubprocess.Popen(['sleep', '876'])\ntime.sleep(0.4)\n"
        hand_in(root, f"s{k}", total=pause + (WRONG if k % 2 else "total = np.sum"))
    return root


def assert_finished(root):
    assert [row["auto_score"] for row in sheet(root / "marks/grades.csv").values()] == ["6", "3"] * 4
    assert len(auto_scores(root)) == 32


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_an_interruption_nothing_is_left_running_and_a_rerun_does_the_rest(slow_class, tmp_path, how):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    environment = os.environ | {"TMPDIR": str(scratch), "PYTHONUNBUFFERED": "1"}
    # A shell ignores Ctrl-C for a job in the background, and the tests may be one.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(COMMAND, cwd=slow_class, env=environment, **options) as first:
        assert any("Graded 3 of 8" in line for line in first.stdout)
        time.sleep(0.2)
        started = psutil.Process(first.pid).children(recursive=True)
        assert started
        assert any(scratch.iterdir())
        os.killpg(first.pid, how)
        assert "Traceback" not in first.stdout.read()
    deadline = time.monotonic() + 60
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not any(scratch.iterdir())
    assert not [process for process in psutil.wait_procs(started, 5)[1] if process.status() != "zombie"]

    done = len(auto_scores(slow_class)) // 4
    assert 3 <= done < 8
    assert len(grade_class(slow_class, seconds=30)[0].ran) == 8 - done
    assert_finished(slow_class)


def test_two_runs_at_once_share_the_work_and_leave_a_sound_gradebook(slow_class):
    runs = [subprocess.Popen(COMMAND, cwd=slow_class, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = sorted(run.communicate()[0].partition("Ran ")[2][:1] for run in runs)
    assert ([run.returncode for run in runs], printed) == ([0, 0], ["0", "8"])
    assert_finished(slow_class)


def test_a_cluster_that_loses_a_worker_gives_the_same_marks(slow_class, tmp_path):
    local = shutil.copytree(slow_class, tmp_path / "local")
    grade_class(local, jobs=2)
    dask, processes = [sys.executable, "-m", "dask"], []
    quiet = {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    try:
        place = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        place += ["--scheduler-file", tmp_path / "scheduler.json"]
        processes.append(subprocess.Popen([*dask, "scheduler", "--port", "0", *place], **quiet))
        for _ in range(2):
            processes.append(subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *place], **quiet))
        from distributed import Client

        with Client(scheduler_file=tmp_path / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        command = [*COMMAND, "--scheduler", address]
        environment = os.environ | {"PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(command, cwd=slow_class, env=environment, stdout=subprocess.PIPE, text=True) as run:
            assert any("Graded 2 of 8" in line for line in run.stdout)
            processes[1].kill()
            printed = run.stdout.read()
        assert run.returncode == 0, printed
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_finished(slow_class)
    assert auto_scores(slow_class) == auto_scores(local)
    assert (slow_class / "marks/grades.csv").read_bytes() == (local / "marks/grades.csv").read_bytes()


def test_a_test_that_lacks_a_library_is_an_error_but_an_answer_that_does_is_wrong(root):
    hand_in(root, "bo", total="def total(x):\n    import nothing_like_it")
    assert grade_class(root)[1]["bo"]["auto_score"] == "3"
    change_source(root, lambda source: cell(source, "total_visible").update(source="import nothing_like_it"))
    assert {row["status"] for row in grade_class(root)[1].values()} == {"error"}
