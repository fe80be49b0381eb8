"""Moodle's worksheet, made up in the order of columns that Moodle's gradingtable.php gives, in several languages."""

import contextlib
from dataclasses import dataclass
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.grading.lms import sort_download, upload_sheet
from tests.helpers.lms_samples import PLAIN, cells, class_of, matches, roster_of, written


@dataclass(frozen=True)
class Language:
    headings: str  # in the order of COLUMNS
    participant: str
    states: str  # submitted, draft, no submission and reopened
    extension: str
    yes_no: str
    date: str  # of a Monday or another day in October 2026

    def time(self, day):
        return self.date.format(day)


COLUMNS = "id name email dept status from due cutoff group marker grade maximum workflow open submitted text graded fb"
LANGUAGES = {
    "English": Language(
        "Identifier|Full name|Email address|Department|Status|Allow submissions from|Due date|Cut-off date|Group|"
        "Marker|Grade|Maximum grade|Marking workflow state|Grade can be changed|Last modified (submission)|"
        "Online text|Last modified (grade)|Feedback comments",
        "Participant ",
        "Submitted for grading|Draft (not submitted)|No submission|Reopened",
        "Extension granted until: {}",
        "Yes|No",
        "Monday, {} October 2026, 11:20 PM",
    ),
    "German": Language(
        "ID|Vollständiger Name|E-Mail-Adresse|Abteilung|Status|Abgabebeginn|Fälligkeitsdatum|Letzte Abgabemöglichkeit|"
        "Gruppe|Bewerter/in|Bewertung|Bestwertung|Bewertungsstatus|Bewertung kann geändert werden|"
        "Zuletzt geändert (Abgabe)|Texteingabe online|Zuletzt geändert (Bewertung)|Feedback als Kommentar",
        "Teilnehmer/in",
        "Zur Bewertung abgegeben|Entwurf (nicht abgegeben)|Keine Abgabe|Erneut geöffnet",
        "Erweiterung der Abgabe möglich bis: {}",
        "Ja|Nein",
        "Montag, {}. Oktober 2026, 23:20",
    ),
    "Spanish without brackets": Language(
        "Identificador|Nombre completo|Correo|Departamento|Estado|Desde|Fecha de entrega|Fecha límite|Grupo|Evaluador|"
        "Calificación|Calificación máxima|Flujo|Puede cambiarse|Fecha de envío|Texto|Fecha de calificación|Comentarios",
        "Participante",
        "Enviado para calificar|Borrador (no enviado)|Sin entrega|Reabierto",
        "Plazo ampliado hasta: {}",
        "Sí|No",
        "lunes, {} de octubre de 2026, 23:20",
    ),
    "Japanese": Language(
        "ID|フルネーム|メール|部署|ステータス|開始日時|終了日時|遮断日時|グループ|採点者|評定|最大評点|ワークフロー|変更可能|"
        "最終更新日時 (提出)|テキスト|最終更新日時 (評定)|コメント",
        "参加者",
        "評定のため提出済み|下書き (未提出)|提出なし|再オープン",
        "次の日時まで延長が許可されました: {}",
        "Yes|No",
        "2026年 10月 {}日(月曜日) 23:20",
    ),
}
OPTIONS = {
    "dept": {"dept"},
    "overrides": {"from", "due", "cutoff"},
    "group": {"group"},
    "marker": {"marker", "workflow"},
    "workflow": {"workflow"},
    "text": {"text"},
}
PEOPLE = {"11": "Ada Quill", "12": "Bo Fenn", "13": "Cy Moss", "14": "Di Reed"}
FOLDERS = [f"{name}_{number}_assignsubmission_file/r.ipynb" for number, name in PEOPLE.items()]
every_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


def worksheet(language, options=(), *, encoding="utf-8", **changes):
    """Return the worksheet of four students who all handed in. Each change has a value for each of them."""
    optional = set().union(*OPTIONS.values()) - set().union(*(OPTIONS[option] for option in options))
    columns = dict(zip(COLUMNS.split(), language.headings.split("|"), strict=True))
    columns = {name: heading for name, heading in columns.items() if name not in optional}
    rows = []
    for k, (number, name) in enumerate(PEOPLE.items()):
        row = {"id": language.participant + number, "name": name, "email": f"u{number}@example.edu"}
        row |= {"dept": "Physics (BSc)", "status": language.states.split("|")[0], "due": language.time(5)}
        row |= {"group": f"Lab {k} (Mon)", "marker": "Ann Tutor (TA)", "maximum": "10,00", "workflow": "Open"}
        row |= {"open": language.yes_no.split("|")[0], "submitted": language.time(12), "graded": "-", "fb": "Good"}
        row |= {name: values[k] for name, values in changes.items()}
        row["status"] = row["status"].replace("|", " - Open - " if "workflow" in columns else " - ")
        row["status"] += " - Open" * ("workflow" in columns and " - " not in row["status"])
        rows.append([row.get(name, "") for name in columns])
    return written([columns.values(), *rows]).encode(encoding)


def october(day):
    return datetime(2026, 10, day, 23, 20)


@every_language
@given(options=st.sets(st.sampled_from(list(OPTIONS))))
def test_whatever_the_settings_each_column_is_found(tmp_path_factory, language, options):
    submitted, draft, _, _ = language.states.split("|")
    yes, no = language.yes_no.split("|")
    extended = f"{submitted}|{language.extension.format(language.time(19))} - "
    sheet = worksheet(
        language,
        options,
        status=[submitted, extended, draft, submitted],
        due=[language.time(day) for day in (26, 5, 5, 5)],
        open=[yes, yes, yes, no],
    )
    roster = roster_of(tmp_path_factory.getbasetemp(), sheet)
    teams = [f"Lab {k} (Mon)_{11 + k}_assignsubmission_file/r.ipynb" for k in range(4)]
    download = sort_download(teams if "group" in options else FOLDERS, roster, None)
    students = download.students
    usual = october(5) if "overrides" in options else None
    assert [(s.id, s.name, s.files[0].time) for s in students] == [(*person, october(12)) for person in PEOPLE.items()]
    assert [s.due for s in students] == [usual and october(26), october(19), usual, usual]
    assert [bool(s.unsettled) for s in students] == [False, False, True, False]
    assert [bool(s.notes) for s in students] == [False, False, False, True]
    assert not any(s.due_problem or s.time_problem for s in students)
    assert download.warnings == ("Locked in Moodle, which will skip the mark until you unlock the grade: Di Reed.",)
    header, ada, *_ = cells(upload_sheet(roster, {students[0]: 8}, maximum=16)[0])
    headings = dict(zip(COLUMNS.split(), language.headings.split("|"), strict=True))
    assert ada[header.index(headings["grade"])] == "5.00"
    assert header[-2:] == [headings["submitted"], headings["graded"]]


@every_language
@pytest.mark.parametrize("scale", ["nicht bestanden\nbestanden", "1\n2\n3", "100\n200", "1 2 3"])
@pytest.mark.parametrize("grade", ["", "3"])
def test_a_scale_is_refused_though_another_column_is_constant(tmp_path, language, scale, grade):
    sheet = worksheet(language, ["group"], group=["3"] * 4, grade=[grade] * 4, maximum=[scale] * 4)
    with pytest.raises(UserError, match="no maximum grade"):
        roster_of(tmp_path, sheet.replace(b"Maximum grade", b"Scale"))


@every_language
def test_the_maximum_is_found_beside_other_constant_columns(tmp_path, language):
    roster = roster_of(tmp_path, worksheet(language, ["group"], group=["3"] * 4, grade=["7"] * 4))
    assert (roster.layout.mark, roster.layout.maximum) == (5, 10)


@every_language
def test_a_draft_or_a_reopened_attempt_waits_until_the_instructor_confirms_it(tmp_path, language):
    submitted, draft, _, reopened = language.states.split("|")
    roster = roster_of(tmp_path, worksheet(language, status=[submitted, submitted, draft, reopened]))
    students = class_of(FOLDERS, roster)
    assert [name for name, student in students.items() if student.unsettled] == ["13", "14"]
    assert f"is {draft!r}" in students["13"].unsettled[0]
    assert "with '13,13'" in students["13"].unsettled[0]
    settled = class_of(FOLDERS, roster, matches(tmp_path, "13,13", "14,ignore"))
    assert (settled["13"].unsettled, settled["13"].rows, settled["14"].files) == ((), (2,), ())


@every_language
def test_a_time_that_cannot_be_used_is_passed_on_as_a_problem(tmp_path, language):
    unclear = "01/10/2026 23:20"
    time = language.time(5)
    sheet = worksheet(language, ["overrides"], due=[unclear, "", time, time], submitted=[time, time, unclear, "-"])
    ada, bo, cy, di = class_of(FOLDERS, roster_of(tmp_path, sheet)).values()
    assert (ada.due, bo.due, cy.files[0].time, di.files[0].time) == (None,) * 4
    assert unclear in ada.due_problem
    assert "override without a due time" in bo.due_problem
    assert unclear in cy.time_problem
    assert "no time for this work" in di.time_problem


def test_a_lock_is_found_in_a_language_whose_words_are_unknown(tmp_path):
    roster = roster_of(tmp_path, worksheet(LANGUAGES["German"], open=["Bai", "Ez", "Bai", "Bai"]))
    assert sort_download(FOLDERS, roster, None).warnings[0].endswith(": Bo Fenn.")


@every_language
@pytest.mark.parametrize(
    ("group", "folder"),
    [
        ("Mon 10:00", "Mon 1000"),
        ("R&D / O'Neil", "Ramp;D  ONeil"),
        ("a_b", "a b"),
        ("Cy Moss", "Cy Moss"),
        ("13", "13"),
        ("C++", "C++"),
        ("🦉", "🦉"),
        ("Équipe", "E\u0301quipe"),
    ],
)
def test_a_groups_number_is_never_a_persons(tmp_path, language, group, folder):
    roster = roster_of(tmp_path, worksheet(language, ["group"], group=[group, group, "C", "C"]))
    students = class_of([f"{folder}_13_assignsubmission_file/r.ipynb"], roster)
    assert {name: student.rows for name, student in students.items()} == {"13": (0, 1), "13-2": (2,), "14": (3,)}
    assert "13" not in students["13"].aliases  # or an extension for participant 13 would go to the team


@every_language
@pytest.mark.parametrize("options", [["group"], []])
@pytest.mark.parametrize("folder", ["Renamed", "Mon 1000", "Moss"])
def test_a_group_that_is_not_found_or_not_unique_is_nobodys(tmp_path, language, options, folder):
    roster = roster_of(tmp_path, worksheet(language, options, group=["Mon 10:00", "Mon 1000", "C", "C"]))
    student = class_of([f"{folder}_13_assignsubmission_file/r.ipynb"], roster)["13"]
    assert student.rows == ()
    assert "--match" in student.unmatched


def test_moodles_numbers_mean_nothing_in_a_plain_list(tmp_path):
    entry = "Owls_2_assignsubmission_file/r.ipynb"
    assert class_of([entry], roster_of(tmp_path, "ID\n1\n2\n"))["2"].unmatched
    assert class_of([entry], roster_of(tmp_path, PLAIN))["2"].unmatched


@pytest.mark.parametrize(
    "folder", ["Lab 2 (Mon)-Cy Moss", "cmoss Cy Moss", "Moss Cy", "Cy John Moss", "Cý Moss", "Teilnehmerin"]
)
def test_a_participants_folder_may_say_more_or_less_than_their_name(tmp_path, folder):
    roster = roster_of(tmp_path, worksheet(LANGUAGES["German"], ["group"]))
    assert class_of([f"{folder}_13_assignsubmission_file/r.ipynb"], roster)["13"].rows == (2,)


def test_a_team_has_the_latest_of_its_members_due_times(tmp_path):
    language = LANGUAGES["English"]
    sheet = worksheet(language, ["group", "overrides"], group=["A"] * 4, due=list(map(language.time, (5, 19, 5, 5))))
    (team,) = class_of(["A_1_assignsubmission_file/r.ipynb"], roster_of(tmp_path, sheet)).values()
    assert team.due == october(19)
    assert "the latest counts" in team.notes[-1]


def test_the_worksheet_gives_times_to_files_that_were_renamed(tmp_path):
    roster = roster_of(tmp_path, worksheet(LANGUAGES["English"]))
    assert class_of(["Quill_Ada_hw3.ipynb"], roster)["Quill_Ada_hw3"].files[0].time == october(12)


def test_a_worksheet_in_shift_jis_is_understood(tmp_path):
    language = LANGUAGES["Japanese"]
    names = ["田中 ポール", "鈴木 花子", "佐藤 表", "山田 能"]
    states = [language.states.split("|")[k] for k in (0, 0, 1, 0)]
    roster = roster_of(tmp_path, worksheet(language, encoding="cp932", name=names, status=states))
    students = class_of([f"{name}_{11 + k}_assignsubmission_file/r.ipynb" for k, name in enumerate(names)], roster)
    assert [(s.name, s.files[0].time, bool(s.unsettled)) for s in students.values()] == [
        (name, october(12), name == "佐藤 表") for name in names
    ]


def test_if_everybody_who_handed_in_has_a_folder_the_names_need_not_agree(tmp_path):
    roster = roster_of(tmp_path, worksheet(LANGUAGES["German"], name=["田中", "鈴木", "佐藤", "山田"]))
    assert [student.rows for student in class_of(FOLDERS, roster).values()] == [(0,), (1,), (2,), (3,)]


def test_english_columns_may_come_in_any_order(tmp_path):
    sheet = written(row[::-1] for row in cells(worksheet(LANGUAGES["English"], graded=["2026-11-01 10:00"] * 4)))
    roster = roster_of(tmp_path, sheet)
    ada = class_of(FOLDERS, roster)["11"]
    header, row, *_ = cells(upload_sheet(roster, {ada: 8}, maximum=16)[0])
    uploaded = dict(zip(header, row, strict=True))
    assert (ada.files[0].time, uploaded["Identifier"], uploaded["Grade"]) == (october(12), "Participant 11", "5.00")
    assert "Feedback comments" not in uploaded


@every_language
def test_a_draft_is_held_even_without_a_time(tmp_path, language):
    sheet = worksheet(language, status=[language.states.split("|")[1]] * 4, submitted=["-"] * 4)
    assert all(student.unsettled for student in class_of(FOLDERS, roster_of(tmp_path, sheet)).values())


@every_language
@given(start=st.integers(0, 900), cut=st.integers(0, 80), junk=st.binary(max_size=20))
def test_a_damaged_worksheet_is_read_or_refused(tmp_path_factory, language, start, cut, junk):
    data = worksheet(language, OPTIONS)
    with contextlib.suppress(UserError):
        roster = roster_of(tmp_path_factory.getbasetemp(), data[:start] + junk + data[start + cut :])
        students = class_of(FOLDERS, roster).values()
        upload_sheet(roster, dict.fromkeys(students, 1.0), maximum=2)
        assert sorted(file.entry for student in students for file in student.files) == FOLDERS


@pytest.mark.parametrize(
    "time", ["pondělí, 12. října 2026, 23.20", "maanantaina 12. lokakuuta 2026, 23.20", "lundi 12 octobre 2026, 23h20"]
)
def test_a_time_of_day_need_not_have_a_colon(tmp_path, time):
    roster = roster_of(tmp_path, worksheet(LANGUAGES["German"], submitted=[time] * 4))
    assert class_of(FOLDERS, roster)["11"].files[0].time == october(12)
