"""Sorting the files that are not the graded notebooks: modules and data, and documents for a marker to read."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pathvalidate import is_valid_filename, sanitize_filename

from ml_lab.submission.intake.student_file import SubmittedFile

_ELSEWHERE = "also-handed-in"  # the folder for a document that cannot keep its own path
# Any other kind of file may hold a written answer.
_CODE_AND_DATA = """
    .py .pyc .pyi .sh .toml .yml .yaml .cfg .ini .lock .log .json .jsonl .csv .tsv .dat .data .npy .npz .mat .pkl
    .pickle .joblib .pt .pth .ckpt .safetensors .h5 .hdf5 .parquet .feather .db .sqlite
"""
_NEVER_DOCUMENTS = ("timestamp.txt", "submission_secret.txt", "requirements.txt")


@dataclass
class OtherFiles:
    contents: dict[str, bytes] = field(default_factory=dict)  # by their paths relative to the notebook
    documents: list[str] = field(default_factory=list)  # those that may hold written answers, and any such refused
    left_out: dict[str, str] = field(default_factory=dict)  # for each name, why the code cannot use the file
    sources: dict[str, SubmittedFile] = field(default_factory=dict)  # the upload that each of `contents` first came in

    def add(self, path: str, file: SubmittedFile) -> None:
        if self.contents.get(path) != file.content:
            self.contents[path] = file.content
            self.sources[path] = file


def sort_other_files(
    others: Sequence[SubmittedFile], notebooks: Sequence[SubmittedFile], code: str, given: Mapping[str, bytes]
) -> OtherFiles:
    """Give each file its place beside the notebooks, whose `code` may name it. `given` are the assignment's files."""
    folders = sorted({PurePosixPath(notebook.name).parent for notebook in notebooks}, reverse=True)  # deepest first
    found = OtherFiles()
    documents = []
    for file in sorted(others, key=lambda file: file.order):  # so a later attempt's file replaces an earlier one's
        path = PurePosixPath(file.name)
        place = next((path.relative_to(folder) for folder in folders if folder in path.parents), None)
        is_beside = place is not None and path.suffix != ".ipynb" and _is_valid_path(place) and not file.refusal
        if is_beside:
            found.add(str(place), file)
        if is_given(file, given):
            continue
        if _is_document(file, code):
            name = file.name if file.refusal else str(place)
            if not file.refusal and (not is_beside or name in given):
                name = f"{_ELSEWHERE}/{_file_name(file.name)}"
                found.add(name, file)
            documents.append(name)
        elif not is_beside and (file.content or file.refusal):
            why = "its name is not valid on every system" if place else "it is not in the notebook's folder"
            found.left_out[file.name] = file.refusal or why
    found.documents = list(dict.fromkeys(documents))
    for first, name in _first_names(found.contents, code).items():
        found.add(first, found.sources[name])
    return found


def is_given(file: SubmittedFile, given: Mapping[str, bytes]) -> bool:
    """Say whether this is one of the assignment's own files, handed back as it was or too large to be read."""
    name = PurePosixPath(file.name).name
    return any(
        path.rpartition("/")[2] == name and (file.refusal or content == file.content) for path, content in given.items()
    )


def is_named_in(code: str, name: str) -> bool:
    """Say whether code opens or imports the file of this name."""
    path = PurePosixPath(name)
    if path.suffix == ".py" and re.search(rf"\b(import|from)\b.{{0,200}}\b{re.escape(path.stem)}\b", code):
        return True
    return bool(re.search(rf"""(["'/\\]|%run +){re.escape(path.name)}(?![\w.])""", code))


def _is_document(file: SubmittedFile, code: str) -> bool:
    path = PurePosixPath(file.name.lower())
    if path.suffix in _CODE_AND_DATA.split() or path.name in _NEVER_DOCUMENTS:
        return False
    return bool(file.content or file.refusal) and not is_named_in(code, file.name)


def _first_names(contents: Collection[str], code: str) -> dict[str, str]:
    """Find the files that the code knows by the name that they had before an LMS or a browser numbered them.

    >>> _first_names(["helper-1.py", "data (2).csv"], "import helper")
    {'helper.py': 'helper-1.py'}
    """
    renamed = {re.sub(r"(-\d{1,2}| ?\(\d{1,2}\))(?=\.\w+$)", "", name): name for name in contents}
    return {
        first: name
        for first, name in renamed.items()
        if first not in contents and is_named_in(code, first) and not is_named_in(code, name)
    }


def _file_name(path: str) -> str:
    """Turn a path into one valid name that keeps its suffix."""
    return sanitize_filename(path.replace("/", "_")[-45:], replacement_text="_").lstrip(".")


def _is_valid_path(path: PurePosixPath) -> bool:
    """Say whether the path can be written on any system. Names that Windows reserves pass, so that aux.py is kept."""
    return len(str(path)) < 500 and all(
        is_valid_filename(part, max_len=199, fs_encoding="utf-8", check_reserved=False) for part in path.parts
    )
