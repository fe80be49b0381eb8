"""Normalising headings, names, identifiers and numbers, so that different spellings of one compare equal."""

import re
import unicodedata


def words(text: str) -> tuple[str, ...]:
    """Split into lower-case words. Combining marks stay, since they are the vowels of many scripts."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return tuple("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())


def normalise_text(text: str) -> str:
    """Return a heading or a name in lower case and without punctuation."""
    return " ".join(words(text))


def plain_words(text: str) -> tuple[str, ...]:
    """Split into lower-case words without accents, which file names often lack."""
    return words("".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)))


def name_forms(name: str) -> set[str]:
    """Return the name without spaces, as Canvas writes it, in each rotation of its words.

    >>> sorted(name_forms("Quill, Ada"))
    ['adaquill', 'quillada']
    """
    parts = words(name)
    return {"".join(parts[k:] + parts[:k]) for k in range(min(len(parts), 12))}


def split_name(name: str) -> tuple[str, str]:
    """Return the given names and the family name, which comes before a comma or else last."""
    family, comma, given = name.partition(", ")
    if not comma:
        given, _, family = name.rpartition(" ")
    return given, family


def normalise_id(identifier: str) -> str:
    """Return an identifier in lower case, without the # or apostrophe that Brightspace or a spreadsheet prepends."""
    return " ".join(unicodedata.normalize("NFKC", identifier).casefold().split()).lstrip("#'")


def id_without_zeros(identifier: str) -> str:
    """Return a normalised identifier without leading zeros, which a spreadsheet may have dropped."""
    return re.sub(r"^0+(?=\d+$)", "", normalise_id(identifier))


def read_number(text: str) -> float | None:
    """Read a number with a decimal point or comma. Return None for anything else, and for the ambiguous 1,000.

    >>> read_number("8,50"), read_number("1,000.00"), read_number("1,000")
    (8.5, 1000.0, None)
    """
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.strip())
    if len(text) > 30 or re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    if re.fullmatch(r"[-+]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
        text = re.sub(r"[.,](?=.*[.,])", "", text)
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?\d+([.,]\d+)?", text) else None
