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
_MAX_CHUNKS_PER_STATEMENT = 30  # in a cell with a syntax error: see `_chunks`
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.comprehension)
_parser_lock = threading.Lock()  # neither the parser nor catch_warnings is thread-safe


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a cell."""

    text: str
    binds: frozenset[str] = frozenset()  # global names that it assigns, defines or imports
    uses: frozenset[str] = frozenset()  # global names that it reads, now or when its functions are called
    changes: frozenset[str] = frozenset()  # global names whose values it may change in place
    function: str = ""  # the name of the function or class that it defines, if any
    is_stub: bool = False  # it defines a function that only raises NotImplementedError

    @property
    def is_import(self) -> bool:
        return self.text.startswith(("import ", "from "))


def as_python(source: str) -> str:
    """Translate IPython's magics and shell commands into plain Python."""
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
    """Return the syntax tree, or None if the source cannot be parsed."""
    with _parser_lock, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


@lru_cache(maxsize=512)
def split(source: str) -> tuple[Statement, ...]:
    """Split a cell into its top-level statements. One that has a syntax error does not affect the others."""
    source = as_python(source)
    tree = parse(source)
    return tuple(_split_despite_syntax_error(source) if tree is None else _top_level_statements(source, tree))


def binds(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.binds)


def uses(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.uses)


def changes(source: str) -> frozenset[str]:
    return frozenset(name for statement in split(source) for name in statement.changes)


def functions(source: str) -> set[str]:
    """Return the names of the functions and classes that a cell defines at its top level."""
    if tree := parse(source):  # much faster than `split`
        return {node.name for node in tree.body if isinstance(node, _DEFINITIONS)}
    return {statement.function for statement in split(source) if statement.function}


def is_code(source: str) -> bool:
    """Say whether a cell holds Python, rather than prose or comments alone."""
    tree = parse(as_python(source))
    return tree is not None and not all(
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in tree.body
    )


def _split_despite_syntax_error(source: str) -> Iterator[Statement]:
    """Yield the statements of a cell that does not parse as a whole.

    From each starting point, take the fewest consecutive chunks that parse together. If there are none, the first
    chunk becomes a statement of its own, which will raise the syntax error when it is run.
    """
    chunks = _chunks(source)
    start = 0
    while start < len(chunks):
        for end in range(start + 1, min(start + _MAX_CHUNKS_PER_STATEMENT, len(chunks)) + 1):
            text = as_python(chunks[start]) if end == start + 1 else "".join(chunks[start:end])
            if (tree := parse(text)) is not None:
                yield from _top_level_statements(text, tree)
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


def _top_level_statements(source: str, tree: ast.Module) -> Iterator[Statement]:
    """Cut each statement's text out of the source. A final semicolon is kept, since it hides the cell's value."""
    lines = source.encode().split(b"\n")  # the tree counts columns in bytes
    for node in tree.body:
        first_line = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
        node_lines = lines[first_line - 1 : node.end_lineno]
        rest = node_lines[-1][node.end_col_offset :]
        node_lines[-1] = node_lines[-1][: node.end_col_offset]
        node_lines[0] = node_lines[0][node.col_offset :]
        semicolon = ";" if node is tree.body[-1] and rest.strip().startswith(b";") else ""
        try:
            yield _analyse(b"\n".join(node_lines).decode() + semicolon, node)
        except RecursionError:
            yield Statement(b"\n".join(node_lines).decode())


def _analyse(text: str, node: ast.stmt) -> Statement:
    """Find the global names that a statement binds, uses and may change in place.

    `x += 1`, `x[0] = 1`, `x.a = 1` and a method call whose result is discarded, such as `x.sort()`, all change `x`.
    """
    nodes = list(_walk_same_scope(node))
    changed = [part.target for part in nodes if isinstance(part, ast.AugAssign)]
    changed += [p for p in nodes if isinstance(p, ast.Subscript | ast.Attribute) and not isinstance(p.ctx, ast.Load)]
    calls = [part.value for part in nodes if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call)]
    changed += [call.func for call in calls if isinstance(call.func, ast.Attribute)]
    return Statement(
        text,
        frozenset(_bound_names(nodes)),
        frozenset(_free_names(node)),
        frozenset(filter(None, map(_base_name, changed))),
        node.name if isinstance(node, _DEFINITIONS) else "",
        isinstance(node, ast.FunctionDef) and _is_stub(node),
    )


def _walk_same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and its descendants, without entering functions, classes or the `for` clauses of comprehensions."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _walk_same_scope(child)


def _bound_names(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, _DEFINITIONS):
            yield node.name


def _free_names(node: ast.AST) -> set[str]:
    """Return the names that a node reads, without the local variables of its functions and comprehensions."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    used = set().union(*map(_free_names, ast.iter_child_nodes(node)))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        body = node.body if isinstance(node.body, list) else [node.body]
        inside = [part for child in body for part in _walk_same_scope(child)]
        local = set(_bound_names(inside))
        local |= {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        declared_global = {name for part in inside if isinstance(part, ast.Global) for name in part.names}
        used = (used - (local - declared_global)) | _free_names(node.args)
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        used -= set(_bound_names([part for loop in node.generators for part in ast.walk(loop.target)]))
        used |= _free_names(node.generators[0].iter)
    return used


def _base_name(node: ast.AST) -> str:
    """Return "x" for an expression such as `x.a[0].b`, or "" if it does not start with a name."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_stub(node: ast.FunctionDef) -> bool:
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    return len(body) == 1 and isinstance(body[0], ast.Raise) and "NotImplementedError" in ast.unparse(body[0])
