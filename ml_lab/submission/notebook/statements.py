"""Reading a cell's code without running it: its statements, and the names that each binds and uses."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_WRAPPING_MAGIC = re.compile(r"\A\s*%%(time|timeit|capture|prun)\b.*\n")
_BEGINS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_LONGEST_SALVAGE = 30  # unindented lines that one statement may span, in a cell with a syntax error
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.comprehension)
_parsing = threading.Lock()  # neither the parser nor catch_warnings is safe in threads


@dataclass(frozen=True)
class Statement:
    text: str
    binds: frozenset[str] = frozenset()  # global names that it assigns, defines or imports
    uses: frozenset[str] = frozenset()  # global names that it reads, now or when its functions are called
    changes: frozenset[str] = frozenset()  # global names whose values it may change in place
    function: str = ""  # the function or class that it defines
    is_stub: bool = False  # a function that only raises NotImplementedError


def as_python(source: str) -> str:
    """Translate IPython's magics and shell commands."""
    source = _WRAPPING_MAGIC.sub("", source)
    if parse(source) is not None:
        return source
    from IPython.core.inputtransformer2 import TransformerManager  # slow to import, and seldom needed

    if re.fullmatch(r"\s*(pip|conda|ls|cd|pwd)\b.*\s*", source):
        source = f"%{source.strip()}"
    try:
        return str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]
    except Exception:  # running it will report the syntax error
        return source


def parse(source: str) -> ast.Module | None:
    with _parsing, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


@lru_cache(maxsize=512)
def split(source: str) -> tuple[Statement, ...]:
    """Split a cell into its top-level statements. A syntax error spoils only the one that it is in."""
    source = as_python(source)
    tree = parse(source)
    return tuple(_salvaged(source) if tree is None else _top_level(source, tree))


def binds(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.binds)


def uses(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.uses)


def changes(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.changes)


def functions(source: str) -> set[str]:
    return {statement.function for statement in split(source) if statement.function}


def is_code(source: str) -> bool:
    """Say whether a cell holds Python, rather than prose or comments alone."""
    tree = parse(as_python(source))
    return tree is not None and not all(
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in tree.body
    )


def _salvaged(source: str) -> Iterator[Statement]:
    """Take, again and again, the fewest chunks that parse. One that starts no such run is kept, to fail alone."""
    chunks, start = _chunks(source), 0
    while start < len(chunks):
        for end in range(start + 1, min(start + _LONGEST_SALVAGE, len(chunks)) + 1):
            text = as_python(chunks[start]) if end == start + 1 else "".join(chunks[start:end])
            if (tree := parse(text)) is not None:
                yield from _top_level(text, tree)
                start = end
                break
        else:
            yield Statement(chunks[start])
            start += 1


def _chunks(source: str) -> list[str]:
    """Cut the text before each unindented line that could begin a statement."""
    chunks = [""]
    for line in source.splitlines(keepends=True):
        if _BEGINS_STATEMENT.match(line):
            chunks.append("")
        chunks[-1] += line
    return chunks


def _top_level(source: str, tree: ast.Module) -> Iterator[Statement]:
    lines = source.encode().split(b"\n")  # the tree counts columns in bytes
    for node in tree.body:
        first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
        own = lines[first - 1 : node.end_lineno]
        own[-1], rest = own[-1][: node.end_col_offset], own[-1][node.end_col_offset :]
        own[0] = own[0][node.col_offset :]
        silenced = ";" if node is tree.body[-1] and rest.strip().startswith(b";") else ""
        try:
            yield _analyse(b"\n".join(own).decode() + silenced, node)
        except RecursionError:
            yield Statement(b"\n".join(own).decode())


def _analyse(text: str, node: ast.stmt) -> Statement:
    top = list(_in_scope(node))
    changed = [part.target for part in top if isinstance(part, ast.AugAssign)]
    changed += [p for p in top if isinstance(p, ast.Subscript | ast.Attribute) and not isinstance(p.ctx, ast.Load)]
    calls = [part.value for part in top if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call)]
    changed += [call.func for call in calls if isinstance(call.func, ast.Attribute)]
    return Statement(
        text,
        frozenset(_bound(top)),
        frozenset(_used(node)),
        frozenset(filter(None, map(_base_name, changed))),
        node.name if isinstance(node, _DEFINITIONS) else "",
        isinstance(node, ast.FunctionDef) and _is_stub(node),
    )


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _in_scope(child)


def _bound(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, _DEFINITIONS):
            yield node.name


def _used(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    used = set().union(*map(_used, ast.iter_child_nodes(node)))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body = node.body if isinstance(node.body, list) else [node.body]
        local = set(_bound([part for child in body for part in _in_scope(child)]))
        local |= {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        shared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
        used = (used - (local - shared)) | _used(node.args)
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        used -= set(_bound([part for loop in node.generators for part in ast.walk(loop.target)]))
        used |= _used(node.generators[0].iter)
    return used


def _base_name(node: ast.AST) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_stub(node: ast.FunctionDef) -> bool:
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    return len(body) == 1 and isinstance(body[0], ast.Raise) and "NotImplementedError" in ast.unparse(body[0])
