"""Figures as self-contained HTML, which looks the same on the site and in JupyterLab."""

import io
import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from numbers import Integral
from string import Template
from typing import TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure

from ml_lab.plots._output import publish

T = TypeVar("T")

_MAX_POSITIONS = 100


def show(fig: Figure, *, caption: str, alt: str, number: str | None = None) -> None:
    """Display a figure in a notebook.

    Parameters
    ----------
    fig : matplotlib.figure.Figure
    caption : str
        The point that the figure makes, in plain text.
    alt : str
        What it shows, for a reader who cannot see it.
    number : str, optional
        Such as "3.1".
    """
    _publish_figure(_image(_svg(_as_figure(fig, "fig")), alt), caption, number)


def slider(
    draw: Callable[[T], Figure],
    values: Iterable[T],
    *,
    label: Callable[[T], str],
    caption: str,
    alt: str,
    start: int = 0,
    number: str | None = None,
) -> None:
    """Display a figure with a slider. Every frame is drawn now, so it needs no kernel and no network.

    Parameters
    ----------
    draw : function from a value to a figure
        Every frame must have the same panels. Fix their limits, so that only the subject moves.
    values : iterable
        From 2 to 100 positions of the slider.
    label : function from a value to the text above the slider
    caption, alt, number
        As for `show`.
    start : int
        The index of the first position shown. This frame also stands in wherever scripts do not run.
    """
    values = list(values)
    if not 2 <= len(values) <= _MAX_POSITIONS:
        raise ValueError(f"values must hold from 2 to {_MAX_POSITIONS} positions, but holds {len(values)}")
    if not isinstance(start, Integral) or not 0 <= start < len(values):
        raise ValueError(f"start must be an index from 0 to {len(values) - 1}, but is {start!r}")

    first = _as_figure(draw(values[start]), "draw(value)")
    still = _svg(first)
    frames = [_svg(_with_layout_of(first, _as_figure(draw(value), "draw(value)"))) for value in values]
    page = _slider_page(frames, [str(label(value)) for value in values], alt, int(start))
    srcdoc = page.replace("&", "&amp;").replace('"', "&quot;")  # `escape` would also expand every < and '
    # The iframe covers the still. In print, and in a notebook that is not trusted, only the still is left.
    _publish_figure(
        f'<div class="ml-slider" style="position:relative;padding-bottom:68px">{_image(still, alt)}'
        f'<iframe sandbox="allow-scripts" title="{escape(f"Figure with a slider. {alt}")}" '
        'style="position:absolute;top:0;left:0;width:100%;height:100%;border:0;border-radius:6px" '
        f'srcdoc="{srcdoc}"></iframe></div>',
        caption,
        number,
    )


def _slider_page(frames: list[str], labels: list[str], alt: str, start: int) -> str:
    """Return the page that swaps the SVG frames. Axes and labels recur in every one, so each element is stored once."""
    pieces: dict[str, int] = {}
    indices = [[pieces.setdefault(piece, len(pieces)) for piece in svg.split("<")] for svg in frames]
    data = json.dumps({"pieces": list(pieces), "frames": indices, "labels": labels}, separators=(",", ":"))
    template = Template((files("ml_lab.plots") / "slider.html").read_text(encoding="utf-8"))
    return template.substitute(data=data.replace("<", "\\u003c"), alt=escape(alt), start=start, last=len(frames) - 1)


def _as_figure(fig: Figure, name: str) -> Figure:
    if not isinstance(fig, Figure):
        raise ValueError(f"{name} must be a matplotlib Figure, but is of type {type(fig).__name__}")
    return fig


def _with_layout_of(model: Figure, fig: Figure) -> Figure:
    """Put the panels of `fig` where `model` has them, so that they do not jump between frames."""
    if len(fig.axes) != len(model.axes):
        raise ValueError(f"draw must return the same panels each time, not {len(model.axes)} and {len(fig.axes)}")
    fig.set_layout_engine(None)
    for ax, fixed in zip(fig.axes, model.axes, strict=True):
        ax.set_position(fixed.get_position(original=True))
    return fig


def _svg(fig: Figure) -> str:
    """Render compact SVG, the same bytes on every run."""
    buffer = io.StringIO()
    with mpl.rc_context({"svg.hashsalt": "ml-lab", "svg.fonttype": "path"}):
        fig.savefig(buffer, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = buffer.getvalue()
    svg = re.sub(r"<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    # Keep two decimals of each coordinate, and drop the names of groups, which nothing refers to.
    svg = re.sub(r' (?:d|x|y)="[^"]*"', lambda place: re.sub(r"(\.\d\d)\d+", r"\1", place[0]), svg)
    svg = re.sub(r'<g id="[a-zA-Z0-9.]+_\d+"', "<g", svg)
    # Single quotes need no escaping in a slider's JSON or in its srcdoc.
    return re.sub(r"\s+", " ", svg).replace("> <", "><").replace("'", "&apos;").replace('"', "'")


def _image(svg: str, alt: str) -> str:
    if not alt.strip():
        raise ValueError("alt must describe the figure, but is empty")
    return (
        f'<img src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}" alt="{escape(alt)}" '
        'style="display:block;width:100%;height:auto;margin:0;border-radius:6px">'
    )


def _publish_figure(content: str, caption: str, number: str | None) -> None:
    title = f"Figure {number}. " if number else ""
    shown = re.sub(r" ([=×+]) ", r"&nbsp;\1&nbsp;", escape(caption))  # so that no line ends inside "x = 1"
    publish(
        f'<figure class="ml-figure" style="max-width:620px;margin:1em auto">{content}'
        f'<figcaption style="margin-top:0.5em"><b>{escape(title)}</b>{shown}</figcaption></figure>',
        text=title + caption,
    )
