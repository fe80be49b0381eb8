"""What a student's process says that it printed or drew, reduced to what is safe to show a marker."""

import re
from html import escape, unescape
from typing import Any

from ml_lab._support.text import printable
from ml_lab.sandbox.limits import IMAGE_BYTES, TEXT_CHARACTERS

Output = dict[str, Any]  # as in a notebook

_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
_FIGURE = re.compile(r'<img src="data:image/svg\+xml;base64,([A-Za-z0-9+/=]+)" alt="([^"]{0,1000})"')
_MOST_OUTPUTS = 200  # in a cell


class Collector:
    """Gathers a notebook's outputs within the limits. Only text and pictures are kept: HTML could hold a script."""

    def __init__(self) -> None:
        self.outputs: dict[int, list[Output]] = {}
        self._characters: dict[int, int] = {}
        self._image_bytes = 0

    def add(self, cell: int, items: Any) -> None:
        outputs = self.outputs.setdefault(cell, [])
        for item in items if isinstance(items, list) else []:
            if not isinstance(item, dict) or len(outputs) >= _MOST_OUTPUTS:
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
        if len(outputs) < _MOST_OUTPUTS or outputs[-1]["output_type"] != "error":
            outputs.append({"output_type": "error", "ename": name, "evalue": text, "traceback": [text]})

    def _text(self, cell: int, text: Any) -> str:
        room = TEXT_CHARACTERS - self._characters.get(cell, 0)
        self._characters[cell] = self._characters.get(cell, 0) + len(text := str(text))
        if room < 0:
            return ""
        return printable(text, room) + (f"\n[Cut at {TEXT_CHARACTERS:,} characters.]\n" if len(text) > room else "")

    def _picture(self, item: dict[Any, Any]) -> dict[str, str]:
        caption, data = printable(item.get("text/plain", "")), {}
        if figure := _FIGURE.search(str(item.get("text/html", ""))):  # as ml_lab.plots writes it
            image = f'<img src="data:image/svg+xml;base64,{figure[1]}" alt="{escape(printable(unescape(figure[2])))}"'
            image += f' style="max-width:100%"><figcaption>{escape(caption)}</figcaption>'
            data = {"text/html": f"<figure>{image}</figure>"}
        for kind in ("image/png", "image/jpeg"):
            if not data and _BASE64.fullmatch(str(item.get(kind, ""))):
                data = {kind: str(item[kind])}
        self._image_bytes += sum(map(len, data.values()))
        return data | {"text/plain": caption} if data and self._image_bytes <= IMAGE_BYTES else {}
