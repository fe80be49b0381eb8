"""Markdown, mathematics and code as HTML that needs no script and no network."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

import jinja2
import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ml_lab._support.text import format_points

_MATHML = """
    math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup munder
    mover munderover mtable mtr mtd
"""
_MATHML_ATTRIBUTES = """
    display displaystyle scriptlevel mathvariant stretchy fence separator form accent accentunder largeop minsize
    maxsize movablelimits lspace rspace width linethickness columnalign
"""
_ATTRIBUTES = {tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()}
_ATTRIBUTES |= {"a": {"href"}, "img": {"src", "alt"}, "div": {"class"}, "ol": {"start"}}
_TAGS = nh3.ALLOWED_TAGS | set(_MATHML.split())
_LONGEST_FORMULA, _LONGEST_COLOURED = 5000, 50_000
_FORMATTER = HtmlFormatter(nowrap=True)
_LEXER = PythonLexer()


def render_page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@lru_cache(maxsize=256)
def markdown(text: str, *, is_trusted: bool) -> Markup:
    """Render a cell. In a student's, tags stay text."""
    html = _parser(is_trusted).render(text)
    safe = nh3.clean(
        html, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=_keep_address, url_schemes={"https", "http", "data"}
    )
    return Markup(safe)


@lru_cache(maxsize=256)
def python(source: str) -> Markup:
    return Markup(highlight(source, _LEXER, _FORMATTER) if len(source) < _LONGEST_COLOURED else escape(source))


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("ml_lab.grading.reports")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["number"] = lambda value: format_points(None if value is None else round(value, 2))
    templates.filters["breakable"] = lambda name: Markup("_<wbr>").join(name.split("_"))
    return templates


@cache
def _parser(is_trusted: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": is_trusted}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, double_inline=True, allow_labels=False).use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    return parser


def _formula(_: Any, tokens: Sequence[Any], position: int, *__: Any) -> str:
    latex, is_inline = tokens[position].content, tokens[position].type == "math_inline"
    # Browsers lay out MathML themselves, but know no equation numbers.
    source = re.sub(r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}", latex)
    source = re.sub(r"\{(align|aligned|gather|gathered|split)\*?\}", "{align*}", source)
    source = re.sub(r"\\(begin|end)\{equation\*?\}", "", source)
    source = re.sub(r"\\(mathbf|mathcal|mathbb|mathrm|boldsymbol)\s*([A-Za-z0-9]|\\[A-Za-z]+)", r"\\\1{\2}", source)
    try:
        if len(source) > _LONGEST_FORMULA:
            raise ValueError("too long")
        return str(convert(source, display="inline" if is_inline else "block"))
    except Exception:  # the converter has no one class for bad input
        return f"<code>{escape(latex)}</code>"


def _keep_address(tag: str, attribute: str, value: str) -> str | None:
    """Keep pictures that are in the page, and links that work from anywhere."""
    if attribute == "src":
        return value if value.startswith("data:image/") else None
    return value if attribute != "href" or value.startswith(("https://", "http://")) else None
