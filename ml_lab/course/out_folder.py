"""Output folders that can be written again without harming anything that a user has put or changed there."""

import json
from hashlib import sha256
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course.folder import require_empty

_MANIFEST = ".ml-lab-files.json"  # each file that we wrote, with its digest


def require_replaceable(folder: Path) -> list[Path]:
    """Return the files that an earlier run generated in the folder.

    Raise `UserError` if one has been changed since, or if the folder is not empty and has no readable manifest.
    """
    try:
        digests = dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        require_empty(folder)
        return []
    generated = {path: digests[name] for name, path in _files(folder).items() if name in digests}
    for path, digest in generated.items():
        if sha256(path.read_bytes()).hexdigest() != digest:
            raise UserError(f"{path} has been changed since it was generated. Move it away, or choose another --out.")
    return list(generated)


def publish(staging: Path, folder: Path) -> None:
    """Replace what an earlier run wrote in `folder` by the files of `staging`. Other files stay."""
    old = require_replaceable(folder)
    new = {name: path.read_bytes() for name, path in _files(staging).items()}
    for path in sorted({folder / name for name in new} - set(old)):
        if path.exists():
            raise UserError(f"{path} is in the way, and was not generated. Move it away, or choose another --out.")
    for path in old:
        path.unlink()
    # The manifest is written first, so that an interrupted run can simply be repeated.
    manifest = json.dumps({name: sha256(content).hexdigest() for name, content in new.items()}, indent=0)
    write_files(folder, {_MANIFEST: manifest.encode()} | new)


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
