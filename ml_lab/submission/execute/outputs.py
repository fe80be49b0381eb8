"""The text and figures that a student's process reports, reduced to what is safe to show to a marker."""

import re
from html import escape, unescape
from typing import Any

from ml_lab._support.text import printable
from ml_lab.sandbox.limits import IMAGE_BYTES, TEXT_CHARACTERS

Output = dict[str, Any]  # as in a notebook

_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
_FIGURE = re.compile(r'<img src="data:image/svg\+xml;base64,([A-Za-z0-9+/=]+)" alt="([^"]{0,1000})"')
_MAX_OUTPUTS = 200  # in a cell


def error_output(name: str, text: str) -> Output:
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": [text]}


class Collector:
    """Gathers a notebook's outputs within the limits. Only text and pictures are kept: HTML could hold a script."""

    def __init__(self) -> None:
        self.outputs: dict[int, list[Output]] = {}
        self._characters: dict[int, int] = {}
        self._image_bytes = 0

    def add(self, cell: int, items: Any) -> None:
        """Add outputs to the cell at this position. `items` is from the student's process, so it may be malformed."""
        outputs = self.outputs.setdefault(cell, [])
        for item in items if isinstance(items, list) else []:
            if not isinstance(item, dict) or len(outputs) >= _MAX_OUTPUTS:
                continue
            if picture := self._picture(item):
                outputs.append({"output_type": "display_data", "data": picture, "metadata": {}})
            elif text := self._text(
                cell, item.get("stdout") or item.get("stderr") or f"{item.get('text/plain', '')}\n"
            ):
                name = "stderr" if "stderr" in item else "stdout"
                if outputs and outputs[-1].get("name") == name:
                    outputs[-1]["text"] += text
                else:
                    outputs.append({"output_type": "stream", "name": name, "text": text})

    def add_error(self, cell: int, name: str, text: str) -> None:
        outputs = self.outputs.setdefault(cell, [])
        if len(outputs) < _MAX_OUTPUTS or outputs[-1]["output_type"] != "error":
            outputs.append(error_output(name, text))

    def _text(self, cell: int, text: Any) -> str:
        """Return as much of the text as the cell's limit still allows, with a notice where it is cut."""
        remaining = TEXT_CHARACTERS - self._characters.get(cell, 0)
        self._characters[cell] = self._characters.get(cell, 0) + len(text := str(text))
        if remaining < 0:
            return ""
        notice = f"\n[Cut at {TEXT_CHARACTERS:,} characters.]\n" if len(text) > remaining else ""
        return printable(text, remaining) + notice

    def _picture(self, item: dict[Any, Any]) -> dict[str, str]:
        """Return the item's picture and caption by MIME type, or {} if it has none or the size limit is reached."""
        caption = printable(item.get("text/plain", ""))
        data = {}
        if figure := _FIGURE.search(str(item.get("text/html", ""))):  # as ml_lab.plots writes it
            image = f'<img src="data:image/svg+xml;base64,{figure[1]}" alt="{escape(printable(unescape(figure[2])))}"'
            image += f' style="max-width:100%"><figcaption>{escape(caption)}</figcaption>'
            data = {"text/html": f"<figure>{image}</figure>"}
        for kind in ("image/png", "image/jpeg"):
            if not data and _BASE64.fullmatch(str(item.get(kind, ""))):
                data = {kind: str(item[kind])}
        self._image_bytes += sum(map(len, data.values()))
        return data | {"text/plain": caption} if data and self._image_bytes <= IMAGE_BYTES else {}
