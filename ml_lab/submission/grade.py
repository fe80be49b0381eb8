"""Grading one submission: intake, repair and execute. It takes and returns file contents, so any machine can run it."""

from collections.abc import Callable

from ml_lab._support.package import library_digest
from ml_lab._support.text import printable
from ml_lab.submission.execute.notebooks import Notebook, run_notebooks
from ml_lab.submission.execute.recorder import Run
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.graded_notebook import graded_notebook
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.choose import Intake, take_in
from ml_lab.submission.intake.student_file import SubmittedFile
from ml_lab.submission.notebook.cells import Unreadable
from ml_lab.submission.repair.digests import answer_digests
from ml_lab.submission.repair.rebuild import repair
from ml_lab.submission.result import Result

_OnVerdict = Callable[[str, Verdict], None]


def grade_files(
    spec: GradingSpec, handed_in: list[SubmittedFile], *, on_verdict: _OnVerdict = lambda *_: None
) -> tuple[Result, dict[str, bytes]]:
    """Return the result and the files of the student's `autograded` folder, or raise `Unreadable`.

    `on_verdict` is given NOTEBOOK/CELL as each test is decided, and again with its final verdict.
    """
    if spec.library != library_digest():
        raise RuntimeError("this worker has another version of ml_lab than the grader")
    intake = take_in(handed_in, spec.originals, spec.other_assignments, given=spec.files)
    result = Result(notes=intake.notes, unsettled=intake.unsettled, has_outputs=not spec.settings.scores_only)
    result.own_files = intake.file_digests()
    result.documents = intake.documents
    result.graded_files += intake.later_files
    result.notes += [
        f"{name} was not handed in." for name in sorted(spec.editable & {*spec.files} - {*intake.own_files})
    ]
    notebooks = []
    repair_notes = {}
    for original in spec.originals:
        cells = intake.notebooks[original.name].cells if original.name in intake.notebooks else original.cells
        parts, repair_notes[original.name] = repair(cells, original)
        notebooks.append(Notebook(original, parts))
    runs, output_files = _run([n for n in notebooks if n.original.name in intake.notebooks], spec, intake, on_verdict)

    for notebook in notebooks:
        name = notebook.original.name
        if name in runs:
            run = runs[name]
            result.graded_files.append(intake.notebooks[name].file.handed_in_as)
            output_files[f".handed-in/{name}.ipynb"] = intake.notebooks[name].file.content
        else:
            tests = [cell.name for cell in notebook.original.cells if cell.is_test]
            run = Run(dict.fromkeys(tests, Verdict(0.0, "It was not handed in.")))
        prefix = f"{name}: " if len(notebooks) > 1 else ""
        result.notes += [printable(prefix + note) for note in repair_notes[name] + run.notes]
        result.unsettled += run.unsettled
        result.confined &= run.confined
        result.confinement_gap = result.confinement_gap or run.confinement_gap
        result.tests |= {f"{name}/{test}": verdict for test, verdict in run.verdicts.items()}
        result.answers |= {f"{name}/{cell}": digest for cell, digest in answer_digests(notebook.parts).items()}
        output_files[f"{name}.ipynb"] = graded_notebook(notebook.parts, notebook.original, run.outputs)
    return result, output_files


def try_grading(spec: GradingSpec, handed_in: list[SubmittedFile]) -> tuple[Result, dict[str, bytes]] | str:
    """Call `grade_files`, but return the reason for `Unreadable` as text, since Dask would log it as a failure."""
    try:
        return grade_files(spec, handed_in)
    except Unreadable as cause:
        return printable(cause)


def _run(
    notebooks: list[Notebook], spec: GradingSpec, intake: Intake, on_verdict: _OnVerdict
) -> tuple[dict[str, Run], dict[str, bytes]]:
    """Return each notebook's run by its name, and the files that the student handed in or their code wrote."""
    # The instructor's version of an editable file is the solved one, so it never stands in for the student's.
    files = {name: content for name, content in spec.files.items() if name not in spec.editable}
    for notebook in notebooks:  # so that one can `%run` another
        if not notebook.original.has_checker:
            handed_out = notebook.original.without_hidden
            files[f"{handed_out.name}.ipynb"] = graded_notebook(notebook.parts, handed_out, {})
    runs = run_notebooks(notebooks, spec.settings, files=files, own_files=intake.own_files, on_verdict=on_verdict)
    kept = {
        path: content
        for path, content in runs[-1].files.items()
        if content != files.get(path) and all(part and not part.startswith(".") for part in path.split("/"))
    }
    handed_in = {path: content for path, content in intake.own_files.items() if path not in files}
    return {notebook.original.name: run for notebook, run in zip(notebooks, runs, strict=True)}, handed_in | kept
