"""Helpers for the students' download and the Gradescope autograder, each a zip with a list of requirements."""

import io
import re
import zipfile
from collections.abc import Collection, Mapping
from importlib.metadata import requires


def zipped(contents: Mapping[str, bytes], *, executable: Collection[str] = ()) -> bytes:
    """Return a zip with fixed timestamps, so that the same contents give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the modes of a zip made on Windows would be ignored
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def own_requirements(packages: Collection[str]) -> list[str]:
    """Return ML Lab's requirements for these packages, with their versions and platforms."""
    return [line for line in requires("ml-lab") or [] if re.split(r"[^\w-]", line)[0] in packages]
