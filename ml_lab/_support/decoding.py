"""Turning the bytes of a user's file into text."""

import unicodedata
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from charset_normalizer import from_bytes

_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]  # the last two only after a byte-order mark
# cp1252 is what Windows and Excel write in western Europe and America. Latin-1 accepts the five bytes that cp1252
# leaves undefined, so every file has a match. Other code pages are left out on purpose: a few names are too little
# text to tell them from cp1252, and Muñoz would become Muńoz.
_CODE_PAGES = ["cp1252", "latin_1"]
# Windows' code pages elsewhere. One of them is taken only on the evidence of text that the file is known to hold.
_OTHER_CODE_PAGES = "cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp932 gbk cp949 cp950"


class Decoded(NamedTuple):
    text: str
    code_page: str | None  # the legacy encoding in which the bytes were read, or None if they were Unicode


def decode(data: bytes, known: str = "") -> Decoded:
    """Decode Unicode exactly, and any other bytes as Windows' Western code page.

    `known` is text that the bytes are expected to hold, such as names. If another code page shows more of it, that one
    is taken instead.

    >>> decode("Zoë".encode("utf-16")), decode("Zoë".encode("cp1252"))
    (Decoded(text='Zoë', code_page=None), Decoded(text='Zoë', code_page='cp1252'))
    >>> decode("Jiří, Łukasz".encode("cp1250"), known="Jiří")
    Decoded(text='Jiří, Łukasz', code_page='cp1250')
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
    if match.encoding not in _CODE_PAGES:
        return Decoded(str(match), None)
    western = Decoded(str(match), match.encoding)
    if not (wanted := _letter_pairs(known)):
        return western
    return max([western, *_other_readings(data)], key=lambda reading: len(wanted & _letter_pairs(reading.text)))


def _other_readings(data: bytes) -> list[Decoded]:
    """Decode the bytes in each other code page from which they can be written back unchanged."""
    readings = []
    for code_page in _OTHER_CODE_PAGES.split():
        with suppress(UnicodeError):
            if (text := data.decode(code_page)).encode(code_page) == data:
                readings.append(Decoded(text, code_page))
    return readings


def _letter_pairs(text: str) -> set[str]:
    """Return the pairs of adjacent letters that are not both ASCII. Whole words will not do: Canvas joins names up."""
    pairs = set(map("".join, pairwise(unicodedata.normalize("NFC", text).lower())))
    return {pair for pair in pairs if pair.isalpha() and not pair.isascii()}
