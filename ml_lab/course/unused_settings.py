"""Naming the settings that would change what stock nbgrader does to a submission, and that change nothing here."""

from collections.abc import Iterator
from typing import Any

from ml_lab._support.text import listed
from ml_lab.course.settings import Settings

_HOOKS = ("pre_convert_hook", "post_convert_hook", "exporter_class")
_EXECUTE_OPTIONS = (
    *("timeout_func", "interrupt_on_timeout", "error_on_timeout", "force_raise_errors", "skip_cells_with_tag"),
    *("extra_arguments", "on_notebook_start", "on_notebook_complete", "on_notebook_error"),
    *("on_cell_start", "on_cell_execute", "on_cell_complete", "on_cell_error"),
)
# A course may switch these off: the first is honoured, and the others bear on no score here.
_OPTIONAL_STEPS = {"AssignLatePenalties", "IgnorePattern", "LimitOutput", "ClearMetadataPreprocessor"}


def unused_settings(settings: Settings) -> list[str]:
    """Return a warning for each such setting, and for each that nbgrader itself does not know."""
    found = [
        *_changed(settings.directory, ("notebook_id",)),
        *_changed(settings.autograde, (*_HOOKS, "create_student")),
        *_changed(settings.generate, _HOOKS),
        *_changed(settings.generate.exporter, ("preprocessors",)),
        *_changed(settings.execute, _EXECUTE_OPTIONS),
        *_changed_steps(settings.autograde, "sanitize_preprocessors"),
        *_changed_steps(settings.autograde, "autograde_preprocessors"),
        *_changed_steps(settings.generate, "preprocessors"),
    ]
    for name, step in (settings.autograde_steps | settings.generate_steps).items():
        if not step.enabled and name not in _OPTIONAL_STEPS:
            found.append(f"c.{name}.enabled")
    warnings = [f"The setting {text} is not honoured, so marks may differ from stock nbgrader's." for text in found]
    return warnings + [f"In nbgrader's settings: {text}" for text in settings.unrecognised]


def _changed(configured: Any, options: tuple[str, ...]) -> Iterator[str]:
    for option in options:
        if getattr(configured, option) != configured.trait_defaults(option):
            yield f"c.{type(configured).__name__}.{option}"


def _changed_steps(converter: Any, option: str) -> Iterator[str]:
    """Describe how a list of preprocessors differs from nbgrader's own, if in a way that could matter."""
    stock = converter.trait_defaults(option)
    given = getattr(converter, option)
    added = [_name(step) for step in given if not any(_is_same(step, other) for other in stock)]
    removed = [_name(step) for step in stock if not any(_is_same(other, step) for other in given)]
    removed = [name for name in dict.fromkeys(removed) if name not in _OPTIONAL_STEPS]
    changes = [f"{verb} {listed(names)}" for verb, names in [("adds", added), ("removes", removed)] if names]
    if changes:
        yield f"c.{type(converter).__name__}.{option}, which {' and '.join(changes)},"


def _is_same(step: Any, stock: type) -> bool:
    """A step is a class, an instance, a function, or the dotted name of one."""
    if isinstance(step, str):
        return step.startswith(("nbgrader.", "nbconvert.")) and _name(step) == stock.__name__
    return step is stock


def _name(step: Any) -> str:
    return step.rpartition(".")[2] if isinstance(step, str) else getattr(step, "__name__", type(step).__name__)
