"""Grading one submission: intake, repair and execute. It takes and returns file contents, so any machine can run it."""

from ml_lab._support.package import library_digest
from ml_lab._support.text import printable
from ml_lab.submission.execute.runner import Run, run
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.graded_notebook import graded_notebook
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.choose import take_in
from ml_lab.submission.intake.submitted_file import SubmittedFile
from ml_lab.submission.notebook.cells import Unreadable
from ml_lab.submission.repair.digests import answer_digests
from ml_lab.submission.repair.rebuild import repair
from ml_lab.submission.result import Result


def grade_files(spec: GradingSpec, handed_in: list[SubmittedFile]) -> tuple[Result, dict[str, bytes]]:
    """Return the result and the files of the student's `autograded` folder, or raise `Unreadable`."""
    if spec.library != library_digest():
        raise RuntimeError("this worker has another version of ml_lab than the grader")
    intake = take_in(handed_in, spec.originals, spec.other_assignments, given=spec.files)
    result = Result(notes=intake.notes, unsettled=intake.unsettled, has_outputs=not spec.settings.scores_only)
    result.own_files = intake.file_digests()
    result.documents = intake.documents
    files = {name: content for name, content in spec.files.items() if name not in spec.editable & set(intake.own_files)}
    output_files = {name: own for name, own in intake.own_files.items() if name not in files}
    for original in spec.originals:
        if original.name in intake.notebooks:
            file, cells = intake.notebooks[original.name]
            parts, repair_notes = repair(cells, original)
            execution = run(parts, original, spec.settings, files=files, own_files=intake.own_files)
            result.graded_files.append(file.handed_in_as)
            output_files[f".handed-in/{original.name}.ipynb"] = file.content
        else:
            parts, repair_notes = repair(original.cells, original)
            execution = Run(
                {cell.name: Verdict(0.0, "It was not handed in.") for cell in original.cells if cell.is_test}
            )
        prefix = f"{original.name}: " if len(spec.originals) > 1 else ""
        result.notes += [printable(prefix + note) for note in repair_notes + execution.notes]
        result.confined &= execution.confined
        result.tests |= {f"{original.name}/{name}": verdict for name, verdict in execution.verdicts.items()}
        result.answers |= {f"{original.name}/{name}": digest for name, digest in answer_digests(parts).items()}
        output_files[f"{original.name}.ipynb"] = graded_notebook(parts, original, execution.outputs)
    return result, output_files


def try_grading(spec: GradingSpec, handed_in: list[SubmittedFile]) -> tuple[Result, dict[str, bytes]] | str:
    """Call `grade_files`, but return the reason for `Unreadable` as text, since Dask would log it as a failure."""
    try:
        return grade_files(spec, handed_in)
    except Unreadable as cause:
        return printable(cause)
