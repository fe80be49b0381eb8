"""Finding the similar pairs in a made-up class of 600, with 5 kB of code each.

Run it as ``python benchmarks/similarity.py``. Each student has eight short answers, each one of a few that many
share, and functions of their own from a small grammar. Five copy one submission under new names, and one pastes a
function of the reference. The exit status is 1 if either is missed, anybody else is shown, or the search takes
more than 15 s of CPU time or 25 MB. Importing copydetect is not counted.
"""

import inspect
import random
import re
import sys
import time
import tracemalloc

from ml_lab import regression
from ml_lab.grading.reports.similarity import similar_pairs

STUDENTS, SIZE = 600, 5000
NAMES = ["X", "y", "weights", "penalty", "residuals", "noise_var", "gradient", "precision"]
FORMS = [
    "{} @ {}", "{} + {}", "{} * {}", "({} - {})", "{} / len({})", "np.linalg.solve({}, {})", "np.sum({}, axis=0) - {}",
    "{} ** 2 + {}", "np.maximum({}, 0) * {}", "{}.T @ {}", "{}[:, None] * {}", "np.where({} > 0, {}, 1)",
]  # fmt: skip


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(NAMES)
    return rng.choice(FORMS).format(expression(rng, depth - 1), expression(rng, depth - 1))


def function(rng, lines):
    body = "".join(f"    {rng.choice(NAMES)} = {expression(rng, 2)}\n" for _ in range(lines))
    return f"def answer(X, y, *, penalty):\n{body}    return {expression(rng, 2)}\n\n\n"


def made_up_class(rng):
    usual = [[function(rng, 2) for _ in range(6)] for _ in range(8)]
    work = {}
    for k in range(STUDENTS):
        code = "".join(rng.choices(answers, weights=[40, 20, 10, 5, 2, 1])[0] for answers in usual)
        while len(code) < SIZE:
            code += function(rng, 6)
        work[f"student_{k}"] = code
    for k in range(1, 5):
        work[f"student_{k}"] = re.sub("weights|residuals", rf"\g<0>_{k}", work["student_0"])
    work["student_5"] += inspect.getsource(regression.ridge)
    return work


def main():
    work = made_up_class(random.Random(0))
    sources = {"reference": inspect.getsource(inspect.getmodule(regression.ridge))}
    similar_pairs({"one": "x = 1"}, given="", sources={})  # imports copydetect
    start = time.process_time()
    pairs = similar_pairs(work, given="", sources=sources)
    seconds = time.process_time() - start
    tracemalloc.start()  # in a second run, because tracing slows it several times over
    similar_pairs(work, given="", sources=sources)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    shown = {label for pair in pairs for label in (pair.left, pair.right)}
    print(f"{STUDENTS} students: {seconds:.1f} s, {megabytes:.1f} MB, {len(pairs)} pairs of {sorted(shown)}")
    return int(seconds > 15 or megabytes > 25 or shown != {"reference", *(f"student_{k}" for k in range(6))})


if __name__ == "__main__":
    sys.exit(main())
