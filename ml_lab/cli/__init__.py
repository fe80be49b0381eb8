"""The ``ml-lab`` command. Each subcommand imports what it needs, so that ``--help`` is quick."""

import atexit
import gc
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from ml_lab import __version__
from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab._support.package import PACKAGE
from ml_lab._support.streams import escape_unencodable_output
from ml_lab._support.verbose import show_log
from ml_lab.cli.terminal import console, print_lines, progress_display
from ml_lab.course.folder import enclosing_course, installed_course, require_empty
from ml_lab.sandbox.limits import Limits

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
log = logging.getLogger(__name__)

# The panels of grade's help.
_LMS = "For an LMS"
_LATE = "Lateness"
_RUN = "Running"

_DEFAULT_MEMORY = f"{Limits.memory // 2**30}G"
# Every command takes this. Its callback does the work, so the commands never look at its value.
_Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", callback=show_log, help="Log each step, and the traceback of any error.")
]


def main() -> None:
    """Run the command, and report a user's mistake in one line with exit status 2."""
    escape_unencodable_output()
    # jsonschema would spend over a second building this parser of web addresses, which no notebook's schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)  # or Python would spend half a second on collecting garbage as it exits
    try:
        app(prog_name="ml-lab")
    except (UserError, ModuleNotFoundError, OSError) as error:
        log.debug("The command stopped here.", exc_info=True)
        print(f"Error: {_in_one_line(error)}", file=sys.stderr)
        sys.exit(2)


def _in_one_line(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        if (PACKAGE / "grading").is_dir():
            return f"This needs the module {error.name}, which is not installed in {sys.executable}. Install it."
        return f"This needs {error.name}, which the student's edition lacks. Install ML Lab from its repository."
    if isinstance(error, OSError):
        advice = "Check the path, its rights and the disk, and that no other program has it open."
        return f"{error.filename or 'The system'}: {error.strerror or error}. {advice}"
    return str(error)


def _from_here(path: Path) -> Path:
    """Shorten a path for messages. On Windows, one on another drive has no relative form."""
    try:
        return Path(os.path.relpath(path, Path.cwd().resolve()))
    except ValueError:
        return path


def _option(metavar: str, text: str, panel: str | None = None, *, default: str | bool = False) -> Any:
    """Declare an option that takes a value. `default` is only what the help says about leaving it out."""
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=default)


def _switch(name: str, text: str) -> Any:
    """Declare a flag by its name, so that Typer adds no --no-NAME."""
    return typer.Option(name, help=text)


def _print_version(wanted: bool) -> None:
    if wanted:
        console.print(f"ml-lab {__version__}")
        raise typer.Exit


@app.callback(epilog="New here? Try: ml-lab demo")
def _ml_lab(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """ML Lab: a course in probabilistic machine learning."""


@app.command(epilog="Example: ml-lab demo --out try-it")
def demo(
    out: Annotated[Path, _option("DIR", "Where to put the site and the marks.", default=True)] = Path("ml-lab-demo"),
    verbose: _Verbose = False,
) -> None:
    """Build the site, and grade a small made-up class."""
    course = installed_course()
    from ml_lab.cli.demo import run_demo

    with progress_display() as progress:
        made = run_demo(course, out, progress=progress)

    table = Table("Student", "Code", "Status", "What they did", title=f"{made.assignment}: a made-up class", box=None)
    for mark in made.summary.marks:
        score = "" if mark.auto_score is None else f"{mark.auto_score:g}"
        table.add_row(mark.student.id, score, mark.status, made.stories[mark.student.id])
    console.print(table, soft_wrap=False)
    for warning in made.summary.warnings:
        console.print(f"Warning: {warning}", style="yellow")
    console.print(f"\nThe site:         {made.site}")
    console.print(f"The class report: {made.report}")
    console.print(f"Some feedback:    {made.feedback}")


@app.command(epilog="Examples: ml-lab init my-course; ml-lab init my-work --student")
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    student: Annotated[bool, _switch("--student", "Leave out the answers and the hidden tests.")] = False,
    verbose: _Verbose = False,
) -> None:
    """Copy the course into a folder of your own. In a course folder, --student copies from that one."""
    course = enclosing_course(Path.cwd(), otherwise=installed_course()) if student else installed_course()
    require_empty(folder)
    from ml_lab.course.editions import instructor_files, student_files

    files = student_files(course) if student else instructor_files(course)
    log.info("Writing %d files from the course in %s.", len(files), course.root)
    write_files(folder, files)
    console.print(f"The course is in {folder}. Start with {folder / 'README.md'}.")


@app.command(epilog="Examples: ml-lab build --serve; ml-lab build --out public --pdf")
def build(
    out: Annotated[Path | None, _option("DIR", "Where to write the site.", default="_build/site")] = None,
    serve: Annotated[bool, _switch("--serve", "Then serve the site on this machine until Ctrl-C.")] = False,
    pdf: Annotated[
        bool, _switch("--pdf", "Also print the book. Needs the extra 'pdf', and Chromium or Chrome.")
    ] = False,
    verbose: _Verbose = False,
) -> None:
    """Write the static site, with the students' download."""
    course = enclosing_course(Path.cwd())
    from ml_lab.course.site.build import PDF, build_site, site_server

    out = out or course.root / "_build" / "site"
    with console.status("Building the site and the PDF" if pdf else "Building the site"):
        warnings = build_site(course, out, pdf=pdf)
    for warning in warnings:
        console.print(warning, style="yellow")
    console.print(f"The site: {out.resolve() / 'index.html'}")
    if pdf:
        console.print(f"The book: {out.resolve() / PDF}")
    if serve:
        with site_server(out) as server, suppress(KeyboardInterrupt):
            console.print(f"Serving it at http://127.0.0.1:{server.server_port}/ until Ctrl-C.")
            server.serve_forever()


@app.command(epilog="Example: ml-lab refresh solutions/ridge_lasso/ridge_lasso.ipynb")
def refresh(
    notebooks: Annotated[
        list[Path] | None, typer.Argument(metavar="[NOTEBOOK]...", help="Chapters or solutions.", show_default="all")
    ] = None,
    verbose: _Verbose = False,
) -> None:
    """Re-execute notebooks in place, and regenerate the student copies."""
    course = enclosing_course(notebooks[0] if notebooks and notebooks[0].exists() else Path.cwd())
    from ml_lab.course.refresh import refresh_course

    with progress_display() as progress:
        changed = refresh_course(course, notebooks or [], progress=progress)
    for path in changed:
        console.print(f"Updated {_from_here(path)}")
    if not changed:
        console.print("Everything was up to date.")


@app.command(epilog="Example: ml-lab check book/assignments/ridge_lasso.ipynb")
def check(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", help="Your saved assignment.")],
    verbose: _Verbose = False,
) -> None:
    """Run an assignment's visible tests before you hand it in. Exits with 1 unless all pass."""
    from ml_lab.submission.check import check_notebook

    with console.status("Running your notebook"):
        report = check_notebook(notebook)
    print_lines(report.lines())
    raise typer.Exit(int(not report.passed))


@app.command(epilog="Example: ml-lab grade ridge_lasso submissions.zip --roster gradebook.csv --out marks")
def grade(
    assignment: Annotated[str, typer.Argument(metavar="ID", help="The assignment, such as ridge_lasso.")],
    submissions: Annotated[
        Path | None,
        typer.Argument(metavar="[SUBMISSIONS]", help="A zip or a folder.", show_default="nbgrader's submitted/"),
    ] = None,
    out: Annotated[Path | None, _option("DIR", "Where to write the results.", default="marks/ID")] = None,
    scores_only: Annotated[bool, _switch("--scores-only", "Draw no figures and write no feedback.")] = False,
    auto_only: Annotated[bool, _switch("--auto-only", "Leave the written questions out of the marks.")] = False,
    force: Annotated[bool, _switch("--force", "Run every submission again. Manual marks stay.")] = False,
    reworded: Annotated[
        list[str] | None, _option("CELL", "This question's meaning has not changed, so keep its manual marks.")
    ] = None,
    roster: Annotated[Path | None, _option("FILE", "The LMS's grade sheet, to be filled in.", _LMS)] = None,
    column: Annotated[str | None, _option("HEADING", "The roster's column for this assignment.", _LMS)] = None,
    match: Annotated[
        Path | None, _option("FILE", "A sheet headed submission,student for unmatched work.", _LMS)
    ] = None,
    due: Annotated[
        str | None, _option("TIME", 'The deadline, such as "2026-10-01 23:59".', _LATE, default="the gradebook's")
    ] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "The time zone of --due and of the LMS, such as Europe/Prague.", _LATE)
    ] = None,
    grace: Annotated[str | None, _option("TIME", "Lateness that costs nothing, such as 15m, 2h or 1d.", _LATE)] = None,
    late_penalty: Annotated[
        str | None, _option("PERCENT", "The cost of each late day begun, as a share of the maximum.", _LATE)
    ] = None,
    late_cap: Annotated[str | None, _option("PERCENT", "The most that lateness can cost.", _LATE)] = None,
    extensions: Annotated[
        Path | None, _option("FILE", "Extensions, in a sheet headed student,due,submitted.", _LATE)
    ] = None,
    jobs: Annotated[
        int | None, _option("N", "How many submissions to run at a time.", _RUN, default="one for each core")
    ] = None,
    timeout: Annotated[
        float | None, _option("SECONDS", "The time limit for one cell.", _RUN, default="the course's")
    ] = None,
    memory: Annotated[
        str, _option("SIZE", "The memory limit for one submission, such as 500M.", _RUN, default=True)
    ] = _DEFAULT_MEMORY,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this private Dask cluster.", _RUN)] = None,
    verbose: _Verbose = False,
) -> None:
    """Grade a class, in any Python nbgrader course. Run it again after marking: it redoes only what changed."""
    from ml_lab.cli.summary import summary_lines
    from ml_lab.grading import pipeline
    from ml_lab.grading.assignment import course_root, load_assignment
    from ml_lab.grading.marks.late_options import read_policy
    from ml_lab.grading.marks.rules import Rules
    from ml_lab.grading.options import Options, read_jobs, read_memory, read_seconds
    from ml_lab.submission.execute.run_settings import RunSettings

    n_jobs = read_jobs(jobs)
    n_bytes = read_memory(memory)
    seconds = None if timeout is None else read_seconds(timeout)
    if roster is None and column is not None:
        raise UserError("--column names a column of the roster, but there is none. Add --roster.")

    loaded = load_assignment(course_root(Path.cwd()), assignment)
    policy = read_policy(
        due=due,
        timezone=timezone,
        grace=grace,
        late_penalty=late_penalty,
        late_cap=late_cap,
        extensions=extensions,
        gradebook_due=lambda: pipeline.due_in_gradebook(loaded),
    )
    options = Options(
        out=out or _from_here(loaded.root / "marks" / assignment),
        settings=RunSettings(Limits(seconds or loaded.seconds, n_bytes), scores_only=scores_only),
        rules=Rules.of(loaded, policy, auto_only=auto_only),
        submissions=submissions,
        roster=roster,
        column=column,
        matches=match,
        jobs=n_jobs,
        scheduler=scheduler,
        force=force,
        reworded=tuple(reworded or ()),
    )
    try:
        with progress_display() as progress:
            summary = pipeline.grade(loaded, options, progress=progress)
    except KeyboardInterrupt:
        console.print("Stopped. What was graded is kept: run the same command to finish.")
        raise typer.Exit(130) from None
    print_lines(summary_lines(assignment, summary))
    raise typer.Exit(int(any(mark.status == "error" for mark in summary.marks)))


@app.command(epilog="Example: ml-lab gradescope ridge_lasso --out autograder.zip")
def gradescope(
    assignment: Annotated[str, typer.Argument(metavar="ID", help="The assignment, such as ridge_lasso.")],
    out: Annotated[Path | None, _option("FILE", "The zip to write.", default="ID-autograder.zip")] = None,
    minutes: Annotated[int, _option("N", "The autograder's timeout, as set in Gradescope.", default=True)] = 10,
    container_memory: Annotated[
        str, _option("SIZE", "The container's memory, as set in Gradescope.", default=True)
    ] = "768M",
    verbose: _Verbose = False,
) -> None:
    """Write an autograder zip for Gradescope. It holds the hidden tests and the answers, so keep it private."""
    from ml_lab.grading.assignment import course_root, load_assignment
    from ml_lab.grading.gradescope.container import Container
    from ml_lab.grading.gradescope.package import write_autograder
    from ml_lab.grading.options import read_memory

    container = Container(minutes, read_memory(container_memory, "--container-memory"))
    loaded = load_assignment(course_root(Path.cwd()), assignment)
    out = out or Path(f"{assignment}-autograder.zip")
    warnings = write_autograder(loaded, out, container)
    print_lines((f"Warning: {warning}", "yellow") for warning in warnings)
    tests = loaded.points(loaded.tests)
    whole = loaded.points(loaded.graded)
    written = f", and {whole - tests:g} for manual grading" if whole > tests else ""
    console.print(f"Wrote {out}. In Gradescope, set {tests:g} points for the autograder{written}.")
