"""A course's settings mean what they mean to nbgrader, or are named in a warning or a refusal."""

import json

import pytest

from ml_lab._support.errors import UserError
from ml_lab.grading.assignment import course_root, load_assignment
from ml_lab.grading.cohort import open_cohort
from tests.helpers.made_up_course import make_course, sums
from tests.helpers.notebooks import cell, save


def load(root, config=None):
    if config is not None:
        (make_course(root) / "nbgrader_config.py").write_text(config)
    return load_assignment(root, "sums", personal_settings=False)


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def handed_in(assignment):
    """Return the names of each student's files, and the warnings."""
    with open_cohort(assignment, None, None, None, ()) as cohort:
        found = {s.id: sorted(file.name.removeprefix("sums/") for file in s.files) for s in cohort.download.students}
        return found, cohort.warnings


@pytest.mark.parametrize("section", ["Autograde", "BaseConverter", "AutogradeApp", "NbGrader.Autograde"])
def test_a_setting_is_inherited_and_may_have_an_outdated_name(tmp_path, section):
    assert load(tmp_path, f"c.{section}.exclude_overwriting = {{'sums': ['own.py']}}").editable == {"own.py"}


def test_a_list_or_a_dictionary_may_be_added_to(tmp_path):
    put(tmp_path / "source/sums/notes.bak")
    put(tmp_path / "source/sums/old.pyc")
    put(tmp_path / "source/sums/own.py")
    config = "c.CourseDirectory.ignore.append('*.bak')\nc.Autograde.exclude_overwriting.update({'sums': ['own.py']})"
    assignment = load(tmp_path, config)
    assert set(assignment.files) == assignment.editable == {"own.py"}


@pytest.mark.parametrize("section", ["CourseDirectory", "NbGrader", "NbGraderConfig", "NbGrader.CourseDirectory"])
def test_the_source_folder_may_be_named_in_any_section(tmp_path, section):
    save(sums(), tmp_path / "master/sums/sums.ipynb")
    put(tmp_path / "nbgrader_config.py", f"c.{section}.source_directory = 'master'")
    assert load(tmp_path).points(load(tmp_path).graded) == 10


def test_personal_settings_may_say_where_the_course_is_and_its_own_win(tmp_path, monkeypatch):
    root = make_course(tmp_path / "course")
    put(root / "nbgrader_config.json", json.dumps({"Execute": {"timeout": 5}}))
    put(tmp_path / "jupyter/nbgrader_config.py", f"c.CourseDirectory.root = {str(root)!r}\nc.Execute.timeout = 9")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    assignment = load_assignment(course_root(tmp_path), "sums")
    assert (assignment.root, assignment.seconds) == (root.resolve(), 5)


@pytest.mark.parametrize(
    "structure",
    [
        "{nbgrader_step}/{assignment_id}/{student_id}",
        "{student_id}/{nbgrader_step}/{assignment_id}",
        "{assignment_id}/{nbgrader_step}/{student_id}",
        "{nbgrader_step}/{student_id}/hw-{assignment_id}/work",
        "{nbgrader_step}/{student_id}_{assignment_id}",
    ],
)
def test_any_layout_gives_the_same_class(tmp_path, structure):
    root = tmp_path / "course [1]"
    for step, student in [("source", "."), ("inbox", "ann"), ("inbox", "bo_b"), ("autograded", "cy")]:
        save(
            sums(), root / structure.format(nbgrader_step=step, student_id=student, assignment_id="sums") / "sums.ipynb"
        )
    config = f"c.CourseDirectory.directory_structure = {structure!r}\nc.CourseDirectory.submitted_directory = 'inbox'"
    put(root / "nbgrader_config.py", config)
    assert handed_in(load(root)) == ({"ann": ["sums.ipynb"], "bo_b": ["sums.ipynb"]}, [])


def test_ignored_files_are_left_out_and_the_limits_of_the_exchange_do_not_apply(tmp_path):
    for name in ("sums.ipynb", "timestamp.txt", "own.py", "log.txt", "old/sums.ipynb"):
        put(tmp_path / "submitted/ann/sums" / name, "x" * 2000)
    config = (
        "d = c.CourseDirectory\nd.ignore = ['*.txt', 'old', 'sums.*']\nd.include = ['*.ipynb']\nd.max_file_size = 1"
    )
    assert handed_in(load(tmp_path, config))[0] == {"ann": ["own.py", "sums.ipynb", "timestamp.txt"]}


@pytest.mark.parametrize("setting", ["student_id_exclude = 'bo,cy'", "student_id = 'a*'"])
def test_excluded_students_are_named_and_not_graded(tmp_path, setting):
    for student in ("ann", "bo", "cy"):
        put(tmp_path / "submitted" / student / "sums/sums.ipynb")
    students, (warning,) = handed_in(load(tmp_path, f"c.CourseDirectory.{setting}"))
    assert (list(students), warning.endswith(": bo, cy.")) == (["ann"], True)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("c.Autograde.autograde_preprocessors.append('mine.Bonus')", "autograde_preprocessors, which adds Bonus,"),
        ("c.Autograde.sanitize_preprocessors = []", "sanitize_preprocessors, which removes ClearOutput"),
        ("c.GenerateAssignment.preprocessors.prepend([print])", "preprocessors, which adds print,"),
        ("c.BaseConverter.pre_convert_hook = print", "c.Autograde.pre_convert_hook"),
        ("c.ExecutePreprocessor.extra_arguments = ['--pylab']", "c.Execute.extra_arguments"),
        ("c.Execute.timeout_func = len", "c.Execute.timeout_func"),
        ("c.OverwriteCells.enabled = False", "c.OverwriteCells.enabled"),
        ("c.CourseDirectory.notebook_id = 'part1'", "c.CourseDirectory.notebook_id"),
        ("c.Execute.timeuot = 5", "Did you mean"),
        ("c.LateSubmissionPlugin.penalty_methd = 'zero'", "Did you mean `penalty_method`"),
    ],
)
def test_a_setting_that_is_not_honoured_is_named(tmp_path, config, named):
    assert named in "\n".join(load(tmp_path, config).warnings)


def test_everyday_settings_get_no_warning(tmp_path):
    config = """
from nbgrader.preprocessors import LimitOutput
c.Exchange.root = '/nowhere'
c.Exchange.course_id = 'made_up'
c.Application.log_level = 'DEBUG'
c.ExecutePreprocessor.interrupt_on_timeout = True
c.Execute.startup_timeout = 200
c.ClearSolutions.code_stub = {'python': 'pass'}
c.OverwriteCells.add_missing_cells = True
c.LimitOutput.enabled = False
c.GenerateFeedback.preprocessors = []
c.BaseConverter.force = True
c.Autograde.autograde_preprocessors = [LimitOutput] + [
    f'nbgrader.preprocessors.{name}' for name in ('Execute', 'SaveAutoGrades', 'CheckCellMetadata')
]
"""
    assert load(tmp_path, config).warnings == ()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("c.Execute.timeout = (", "cannot be loaded: SyntaxError"),
        ("\nraise ValueError('one\\ntwo')", "cannot be loaded: ValueError: one two. Correct line 2"),
        ("raise SystemExit(3)", "SystemExit"),
        ("c.Execute.timeout = 'long'", "'timeout' trait"),
        ("c.CourseDirectory.ignore = 3", "'ignore' trait"),
        ("c.LateSubmissionPlugin.penalty_method = 'half'", "'penalty_method' trait"),
        ("c.AssignLatePenalties.plugin_class = 'nowhere.Late'", "nowhere.Late"),
        ("c.CourseDirectory.directory_structure = '{step}/{student_id}'", "It must hold"),
        ("c.IncludeHeaderFooter.header = 'header.ipynb'", "header.ipynb"),
    ],
)
def test_a_broken_setting_gets_one_line(tmp_path, capfd, config, message):
    with pytest.raises(UserError, match=message) as refusal:
        load(tmp_path, config)
    assert "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema_version": 1}, "older nbgrader.*nbgrader update"),
        ({"schema_version": 9}, "newer nbgrader"),
        ({"grade_id": "double"}, "Duplicate grade id: double"),
        ({"points": -1}, "-1 is less than"),
    ],
)
def test_wrong_cell_metadata_gets_one_line_with_its_cause(tmp_path, capfd, change, message):
    source = sums()
    cell(source, "total_visible").metadata.nbgrader.update(change)
    with pytest.raises(UserError, match=message):
        load(make_course(tmp_path, sums=source))
    assert capfd.readouterr() == ("", "")
