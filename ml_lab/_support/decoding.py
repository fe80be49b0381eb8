"""Turning the bytes of a user's file into text."""

from typing import NamedTuple

from charset_normalizer import from_bytes

_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]  # the last two only after a byte-order mark
# cp1252 is what Windows and Excel write in western Europe and America. Latin-1 accepts the five bytes that cp1252
# leaves undefined, so every file has a match. Other code pages are left out on purpose: a few names are too little
# text to tell them from cp1252, and Muñoz would become Muńoz.
_CODE_PAGES = ["cp1252", "latin_1"]


class Decoded(NamedTuple):
    text: str
    code_page: str | None  # the single-byte encoding in which the bytes were read, or None if they were Unicode


def decode(data: bytes) -> Decoded:
    """Decode Unicode exactly, and any other bytes as Windows' Western code page.

    >>> decode("Zoë".encode("utf-16")), decode("Zoë".encode("cp1252"))
    (Decoded(text='Zoë', code_page=None), Decoded(text='Zoë', code_page='cp1252'))
    """
    match = from_bytes(
        data,
        cp_isolation=_UNICODE + _CODE_PAGES,
        # The library ranks encodings by how much a sample looks like prose. Names and code do not, so valid UTF-8
        # could lose. With an empty sample, it takes the first encoding that can decode the whole file.
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,  # a `charset=` in a notebook's cell does not describe the file
    )[0]
    return Decoded(str(match), match.encoding if match.encoding in _CODE_PAGES else None)
