"""Hashes of a student's answers. Release 491c792 stored them too, so the way that they are made must not change."""

import hashlib
import json

from ml_lab.submission.repair.rebuild import Part


def answer_digests(parts: list[Part]) -> dict[str, str]:
    """Hash each answer, ignoring whitespace, so that a later run can tell which ones have changed. Blank gives ""."""
    added = [part.cell.source for part in parts if part.is_own and not part.cell.name]
    digests = {}
    for part in parts:
        if part.cell.is_answer:
            text = json.dumps([part.cell.source.split(), part.cell.attachments, added if part.is_in_added_cell else []])
            digests[part.cell.name] = "" if part.is_blank else hashlib.sha256(text.encode()).hexdigest()[:16]
    return digests
