"""A course's nbgrader settings, read by nbgrader's own objects so that inherited and outdated names mean the same."""

import copy
import logging
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from nbgrader import preprocessors
from nbgrader.apps import AutogradeApp, GenerateAssignmentApp
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.abc import Exchange
from traitlets.config.loader import Config, JSONFileConfigLoader, PyFileConfigLoader
from traitlets.utils.importstring import import_item

from ml_lab._support.errors import UserError, cause_of

SETTINGS = "nbgrader_config.py"
SETTINGS_FILES = (SETTINGS, "nbgrader_config.json")

_JUPYTER_FILES = ("jupyter_config.py", "jupyter_config.json")  # every Jupyter program reads these first


class Settings:
    """The objects that `nbgrader autograde` and `nbgrader generate_assignment` would work with. None is started."""

    def __init__(self, config: Config, folder: Path) -> None:
        self.folder = folder  # where nbgrader's commands would be run
        self._log = _Warnings()
        with self.course_code():
            self.autograde = self._converter(AutogradeApp, Autograde, config)
            self.generate = self._converter(GenerateAssignmentApp, GenerateAssignment, config)
            self.config: Config = self.autograde.parent.config
            self.directory = self.autograde.coursedir
            self.directory.root = str(Path(self.directory.root).resolve())
            self.execute = self.step(preprocessors.Execute, self.autograde)
            self.exchange = Exchange(parent=self.autograde.parent, log=_Warnings())  # its options bear on no mark
            listed = self.autograde.sanitize_preprocessors + self.autograde.autograde_preprocessors
            self.autograde_steps = self._stock_steps(listed, self.autograde)
            self.generate_steps = self._stock_steps(self.generate.preprocessors, self.generate)
            if late_step := self.autograde_steps.get("AssignLatePenalties"):
                late_step.init_plugin()

    @property
    def unrecognised(self) -> list[str]:
        """What nbgrader says about options that it does not know, which are usually misspelt."""
        return [" ".join(text.split()) for text in dict.fromkeys(self._log.texts) if "not recognized" in text]

    def step(self, kind: type, converter: Any) -> Any:
        """Make one of nbgrader's preprocessors, configured as it would be in that converter."""
        return kind(parent=converter.exporter)

    @contextmanager
    def course_code(self) -> Iterator[None]:
        """Let the course's own code, such as a plugin, find its modules and files as it does under nbgrader."""
        with _working_in(self.folder):
            yield

    def _converter(self, app_class: type, converter_class: type, config: Config) -> Any:
        app = app_class(log=self._log)
        app.update_config(copy.deepcopy(config))  # this is where outdated names are translated
        converter = converter_class(coursedir=CourseDirectory(parent=app), parent=app)
        converter.exporter = converter.exporter_class(parent=converter, config=converter.config)
        return converter

    def _stock_steps(self, listed: list[Any], converter: Any) -> dict[str, Any]:
        """Return, by name, those of a converter's listed preprocessors that are nbgrader's own."""
        kinds = [import_item(entry) if str(entry).startswith("nbgrader.") else entry for entry in listed]
        stock = [kind for kind in kinds if kind in vars(preprocessors).values()]
        return {kind.__name__: self.step(kind, converter) for kind in stock}


def load_settings(folder: Path, *, defaults_from: Sequence[Path] = ()) -> Settings:
    """Load the settings that nbgrader would use in `folder`. They override those in the folders `defaults_from`."""
    paths = [place / name for place in defaults_from for name in _JUPYTER_FILES]
    paths += [place / name for place in [*defaults_from, folder] for name in SETTINGS_FILES]
    settings = _from_files(paths, folder)
    root = Path(settings.directory.root)
    if root != folder.resolve():  # c.CourseDirectory.root names another folder, whose settings have the last word
        settings = _from_files(paths + [root / name for name in SETTINGS_FILES], folder)
    return settings


def _from_files(paths: list[Path], folder: Path) -> Settings:
    found = [path for path in paths if path.is_file()]
    config = Config()
    for path in found:
        config.merge(_read(path, folder))
    try:
        return Settings(config, folder)
    except Exception as error:  # a wrong value, or whatever a module that the settings name raises on import
        where = " or ".join(map(str, found))
        raise UserError(f"nbgrader refuses a setting in {where}: {cause_of(error)}. Correct it.") from None


def _read(path: Path, folder: Path) -> Config:
    loader = PyFileConfigLoader if path.suffix == ".py" else JSONFileConfigLoader
    try:
        with _working_in(folder):
            return loader(path.name, path=str(path.parent)).load_config()
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == path]
        where = f"line {lines[-1]}" if lines else "it"
        raise UserError(f"{path} cannot be loaded: {cause_of(error)}. Correct {where}.") from None


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Make the folder the current one, and the first in which Python looks for modules."""
    entry = str(folder.resolve())
    sys.path.insert(0, entry)
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(entry)


class _Warnings(logging.Logger):
    """Keeps nbgrader's warnings, and keeps its log out of the terminal."""

    def __init__(self) -> None:
        super().__init__("nbgrader", logging.WARNING)
        self.texts: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage())
