"""The families of the bank, by chapter."""

from ml_lab.exams._loading import BANK, families_of

CHAPTERS = {path.stem: families_of(path.stem) for path in sorted(BANK.glob("[!_]*.py"))}
