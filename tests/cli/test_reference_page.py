"""The site's page of commands, against the list of what is promised."""

import re

from ml_lab.cli.reference_page import commands_markdown
from tests.helpers.support import ROOT


def test_every_flag_is_listed_under_its_command_and_every_command_has_verbose():
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", commands_markdown(), flags=re.M | re.S))
    listed = {(name, flag) for name, text in sections.items() for flag in re.findall(r"^\| `(--[\w-]+)", text, re.M)}
    surface = (ROOT / "tests/public_surface.txt").read_text(encoding="utf-8")
    assert listed == set(re.findall(r"^ml-lab (\w+) (--[\w-]+)", surface, flags=re.M))
    assert {name for name, flag in listed if flag == "--verbose"} == sections.keys() >= {"build", "check", "grade"}
    assert "| `--memory SIZE` | The memory limit for one submission, such as 500M. Default: 2G. |" in sections["grade"]
