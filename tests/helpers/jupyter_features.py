"""Things that courses do in Jupyter, each as a small exercise with a right and a wrong answer."""

from typing import NamedTuple


class Feature(NamedTuple):
    right: str
    wrong: str
    test: str
    given: str = ""


FILES = {
    "data/rows.txt": "1 2 3",
    "helper.py": "def load():\n    return open('data/rows.txt').read().split()\n",
    "matplotlibrc": "lines.linewidth: 7\n",
    "tool.sh": "#!/bin/sh\necho $(($1 * 2))\n",
}
_SQUARE = "def square(x):\n    return x * x\n"
_FOREST = "from sklearn.ensemble import RandomForestClassifier\nfrom sklearn.model_selection import cross_val_score"

FEATURES = {
    # Shell commands and magics
    "bash": Feature("%%bash\necho a > bash.txt", "%%bash\necho b > bash.txt", "%%bash\ngrep -q a bash.txt"),
    "bash_stderr": Feature("!touch there", "!touch elsewhere", "%%bash\ntest -f there || echo missing >&2"),
    "bash_out": Feature("%%bash --out said\necho 7", "%%bash --out said\necho 8", "assert said == '7\\n'"),
    "bash_args": Feature("n = 3", "n = 4", '%%bash -s "$n"\ntest $1 = 3'),
    "script": Feature("%%script python --out o\nprint(5)", "%%script python --out o\nprint()", "assert o == '5\\n'"),
    "getoutput": Feature("lines = !echo a; echo b", "lines = !echo a", "assert lines.s == 'a b'"),
    "exit_code": Feature("!true", "!false", "assert _exit_code == 0"),
    "expansion": Feature("w = 'yes'\n!echo $w > {w}.txt", "w = 'no'", "assert open('yes.txt').read() == 'yes\\n'"),
    "program": Feature("twice = !./tool.sh 4", "twice = !./tool.sh 3", "assert twice == ['8']"),
    "chmod": Feature(
        "%%bash\necho 'echo ran' > mine.sh\nchmod +x mine.sh", "!echo 'echo ran' > mine.sh", "%%bash\n./mine.sh"
    ),
    "git": Feature("!git init -q repo", "!mkdir repo", "%%bash\ntest -d repo/.git"),
    "writefile": Feature("%%writefile made.py\nv = 1", "%%writefile made.py\nv = 2", "import made\nassert made.v == 1"),
    "run": Feature("%%file ran.py\nran = 1", "%%file ran.py\nran = 2", "%run ran.py\nassert ran == 1"),
    "capture": Feature("%%capture c\nprint('hi')", "%%capture c\nprint('ho')", "assert c.stdout == 'hi\\n'"),
    "capture_command": Feature("%%capture k\n!echo hi", "%%capture k\n!echo ho", "assert k.stdout == 'hi\\r\\n'"),
    "captured_test": Feature("q = 1", "q = 2", "%%capture\nassert q == 1"),
    "timed": Feature("%%time\nt = 1", "%%time\nt = 2", "%%time\nassert t == 1"),
    "timeit": Feature("r = %timeit -o -n1 -r2 1", "r = %timeit -o -n1 -r1 1", "assert r.repeat == 2"),
    "env": Feature("%env COLOUR=red", "%env COLOUR=blue", "import os\nassert os.environ['COLOUR'] == 'red'"),
    "cd": Feature(
        "%cd -q data", "%pwd", "import os\nwhere = os.getcwd()\nos.chdir(top)\nassert where != top", "top = %pwd"
    ),
    "automagic": Feature("mkdir auto", "pwd", "import os\nassert os.path.isdir('auto')"),
    "no_such_magic": Feature("m = 'pwd'", "m = 'nothing'", "get_ipython().run_line_magic(m, '');"),
    # The kernel's state
    "underscore": Feature("6 * 7", "6 * 8", "assert _ == 42", "import builtins\nvars(builtins).pop('_', 0);"),
    "history": Feature("s = sum(range(4))", "s = 6", "assert 'range(4)' in In[-2]"),
    "out": Feature("'shown'", "'shown';", "assert Out.get(len(In) - 2) == 'shown'"),
    "redirected": Feature(
        "print('hi')",
        "print('ho')",
        "sys.stdout = kept\nassert buffer.getvalue() == 'hi\\n'",
        "import io, sys\nkept, sys.stdout = sys.stdout, io.StringIO()\nbuffer = sys.stdout",
    ),
    "shell_class": Feature(
        "kind = type(get_ipython()).__name__",
        "kind = 'terminal'",
        "assert kind == 'ZMQInteractiveShell' and 'IPKernelApp' in get_ipython().config and get_ipython().kernel",
    ),
    "source": Feature(
        "def f():\n    return 1", "def f():\n    pass", "import inspect\nassert 'return' in inspect.getsource(f)"
    ),
    "pickle": Feature("class P: pass", "P = lambda: (lambda: 0)", "import pickle\nassert pickle.dumps(P())"),
    "await": Feature(
        "a = await asyncio.sleep(0, 1)", "a = 2", "assert a == 1 and asyncio.get_running_loop()", "import asyncio"
    ),
    "input": Feature("i = 1", "i = input()", "assert i == 1"),
    "signal": Feature(
        "import signal\nsignal.signal(signal.SIGALRM, print);",
        "import signal",
        "assert signal.getsignal(signal.SIGALRM) is print",
    ),
    "grading": Feature("import os\nmode = os.environ['NBGRADER_EXECUTION']", "mode = ''", "assert mode == 'autograde'"),
    "store": Feature(
        "kept_value = 5\n%store kept_value",
        "kept_value = 6\n%store kept_value",
        "%store -r kept_value\nassert kept_value == 5",
    ),
    "archive": Feature("!tar czf a.tgz data && tar xzf a.tgz", "!tar xzf b.tgz", "assert _exit_code == 0"),
    # Ways for a test to fail
    "child": Feature(
        "k1 = 1",
        "k1 = 2",
        "import subprocess, sys, time\nsubprocess.run([sys.executable, '-c', f'assert {k1} == 1'])\ntime.sleep(0.5)",
    ),
    "relayed": Feature("why = ''", "why = 'wrong'", "import sys\nprint(why, end='', file=sys.stderr)"),
    "cleared": Feature(
        "k2 = 1",
        "k2 = 2",
        "import sys, IPython\nif k2:\n    print(file=sys.stderr)\nIPython.display.clear_output()\nassert k2 == 1",
    ),
    "showtraceback": Feature(
        "x = 1", "x = 2", "try:\n    assert x == 1\nexcept AssertionError:\n    get_ipython().showtraceback()"
    ),
    "nested": Feature("y = 1", "y = 2", "get_ipython().run_cell('assert y == 1');"),
    "stderr": Feature("z = 1", "z = 2", "import sys\nif z != 1:\n    print('wrong', file=sys.stderr)"),
    "print_exc": Feature(
        "e = 1", "e = 0", "import traceback\ntry:\n    1 / e\nexcept Exception:\n    traceback.print_exc()"
    ),
    "system_exit": Feature("u = 1", "u = 2", "if u != 1:\n    raise SystemExit(1)"),
    "partial": Feature("p = 2", "p = 1", "p / 2"),
    "timed_partial": Feature("g = 2", "g = 1", "%%time\ng / 2"),
    "hidden": Feature(
        "h = abs", "h = int", "assert h(1) == 1\n### BEGIN HIDDEN TESTS\nassert h(-1) == 1\n### END HIDDEN TESTS"
    ),
    # Given names that an answer changes
    "sorted": Feature("heap.sort()", "heap.append(0)", "assert heap[0] == 1", "heap = [3, 1, 2]"),
    "untouched": Feature(
        "low = min(kept_as_is)", "low = kept_as_is.pop()", "assert kept_as_is == [2, 1]", "kept_as_is = [2, 1]"
    ),
    "other_import": Feature(
        "from numpy import sqrt\nroot = lambda v: sqrt(v)",
        "root = sqrt",
        "assert root([4])[0] == sqrt(4)",
        "from math import sqrt",
    ),
    # Libraries
    "files": Feature("rows = helper.load()", "rows = []", "assert len(rows) == 3", "import helper"),
    "pandas": Feature(
        "wide = pd.DataFrame([range(19)])",
        "wide = pd.DataFrame([range(21)])",
        "assert '[1 rows' not in repr(wide)",
        "import pandas as pd",
    ),
    "figures": Feature(
        "plt.plot([1]);\nlines = plt.gca().lines",
        "lines = []",
        "assert lines and not plt.get_fignums()",
        "%matplotlib inline\nimport matplotlib.pyplot as plt",
    ),
    "settings": Feature(
        "width = 7", "width = 1", "import matplotlib\nassert matplotlib.rcParams['lines.linewidth'] == width"
    ),
    "n_jobs": Feature(
        "cv = cross_val_score(RandomForestClassifier(2, n_jobs=2), [[0], [1]] * 4, [0, 1] * 4, cv=2, n_jobs=2)",
        "cv = []",
        "assert len(cv) == 2",
        _FOREST,
    ),
    "pool": Feature(
        "with multiprocessing.Pool(2) as pool:\n    squares = pool.map(square, [2, 3])",
        "squares = []",
        "assert squares == [4, 9] and multiprocessing.Value('i', 3).value == 3",
        f"import multiprocessing\n{_SQUARE}",
    ),
    "futures": Feature(
        "with ProcessPoolExecutor(2) as pool:\n    done = list(pool.map(print, 'ab'))",
        "done = []",
        "assert len(done) == 2",
        "from concurrent.futures import ProcessPoolExecutor",
    ),
    "doctest": Feature(
        "def d():\n    '''\n    >>> d()\n    1'''\n    return 1",
        "def d():\n    '''\n    >>> d()\n    1'''",
        "import doctest\nassert not doctest.DocTestRunner().run(doctest.DocTestFinder().find(d)[0]).failed",
    ),
    "mock": Feature(
        "def greet():\n    print(input())",
        "def greet():\n    pass",
        "from unittest.mock import patch\nwith patch('builtins.input', lambda: 'a'), patch('builtins.print') as said:\n"
        "    greet()\nsaid.assert_called_with('a')",
    ),
}
