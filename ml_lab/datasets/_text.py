"""Text for language models."""

from ml_lab.datasets._shared import read_text


def load_opticks() -> str:
    """Load Book I of Isaac Newton's *Opticks*, in its fourth edition of 1730, as 246,182 characters of ASCII.

    Examples
    --------
    >>> load_opticks()[:22]
    'My Design in this Book'
    """
    return read_text("opticks.txt")
