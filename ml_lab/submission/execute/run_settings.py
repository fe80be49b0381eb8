"""How notebooks are to be run."""

from dataclasses import dataclass

from ml_lab.sandbox.limits import Limits


@dataclass(frozen=True)
class RunSettings:
    limits: Limits
    scores_only: bool = False  # stop after the last test and draw no figures, which leaves too little for feedback
    private_folders: tuple[str, ...] = ()  # students' code may not read these, even if they lie among the libraries
    environment: tuple[tuple[str, str], ...] = ()  # variables that the course's kernel sets for its code
