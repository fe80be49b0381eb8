import contextlib
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.grading.lms import read_roster, sort_download, upload_sheet
from ml_lab.grading.parsing import sheets
from tests.helpers.lms_samples import (
    ADA,
    BLACKBOARD,
    BRIGHTSPACE,
    CANVAS,
    MOODLE,
    PLAIN,
    ROSTERS,
    cells,
    class_of,
    roster_of,
    written,
)


def workbook(*tables):
    book = openpyxl.Workbook()
    for rows in tables:
        sheet = book.create_sheet()
        for i, row in enumerate(rows, start=1):
            for j, text in enumerate(row, start=1):
                numeric = re.fullmatch(r"\d+(\.\d+)?", text)
                cell = sheet.cell(i, j, float(text) if numeric else text or None)
                cell.number_format = re.sub(r"\d", "0", text) if numeric else "General"
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


SAVED = {
    "decimal commas": lambda text: written(cells(re.sub(r"(\d+)\.(\d+)", r"\1~\2", text)), ";").replace("~", ","),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 with tabs": lambda text: written(cells(text), "\t").encode("utf-16"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "title and empty rows": lambda text: "Marks, autumn\n\n" + text.replace("\n", "\n,,\n"),
    "Excel's separator line": lambda text: "sep=;\n" + written(cells(text), ";"),
    "empty first column": lambda text: written([["", *row] for row in cells(text)]),
    "a row of totals": lambda text: text if text == PLAIN else text + "Total,,,,7.25\n",
    "pandas": lambda text: re.sub(r",(10\d),", r",\1.0,", text),
    "xlsx": lambda text: workbook([["Notes"]], cells(text)),
}


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("save", SAVED)
def test_a_roster_gives_the_same_class_and_upload_however_it_was_saved(tmp_path, system, save):
    def result(content):
        roster = roster_of(tmp_path, content)
        students = class_of([ADA[system]], roster)
        return roster.system, students, upload_sheet(roster, {s: 8 for s in students.values() if s.files}, maximum=16)

    expected = result(ROSTERS[system])
    assert (expected[0], len(expected[1])) == (system, 3)
    assert result(SAVED[save](ROSTERS[system])) == expected


@pytest.mark.parametrize("system", ROSTERS)
def test_a_roster_in_windows_1252_gives_the_same_class_and_is_uploaded_in_that_encoding(tmp_path, system):
    in_utf8, in_cp1252 = (roster_of(tmp_path, ROSTERS[system].encode(encoding)) for encoding in ("utf-8", "cp1252"))
    students = class_of([ADA[system]], in_utf8)
    assert (in_cp1252.system, class_of([ADA[system]], in_cp1252)) == (system, students)
    marks = {student: 8 for student in students.values() if student.files}
    expected, warnings = upload_sheet(in_utf8, marks, maximum=16)
    assert upload_sheet(in_cp1252, marks, maximum=16) == (expected.decode("utf-8-sig").encode("cp1252"), warnings)


@pytest.mark.parametrize(
    ("name", "encoding"), [("Šťastný", "cp1250"), ("Петрова", "cp1251"), ("王伟", "gbk"), ("田中", "shift_jis")]
)
def test_a_name_in_another_code_page_is_uploaded_unchanged(tmp_path, name, encoding):
    roster = roster_of(tmp_path, f"ID,Name\n7,{name}\n".encode(encoding))
    upload, _ = upload_sheet(roster, {class_of([], roster)["7"]: 8}, maximum=16)
    assert cells(upload.decode(encoding)) == [["ID", "Name", "ridge_lasso"], ["7", name, "8.00"]]


CODE_PAGES = {
    "cp1250": ("Jiří Dvořák", "Łukasz Żak"),
    "cp1251": ("Анна Петрова", "Иван Ёлкин"),
    "cp1252": ("Íñigo Muñoz", "Søren Ærø"),
    "cp1253": ("Άννα Παππά", "Νίκος Ζήσης"),
    "cp1254": ("Ayşe Yıldız", "Çağrı Öz"),
    "cp932": ("田中 ポール", "佐藤 あ"),
    "gbk": ("王 小伟", "李 明华"),
    "cp949": ("김 민준", "이 서연"),
}


@pytest.mark.parametrize("code_page", CODE_PAGES)
@pytest.mark.parametrize("pattern", ["{} _4401_assignsubmission_file/r", "5-7 - {} - Oct 1, 2026 905 PM/r", "{}.ipynb"])
def test_a_name_in_the_download_tells_the_rosters_code_page(tmp_path, code_page, pattern):
    first, second = CODE_PAGES[code_page]
    roster = roster_of(tmp_path, f"ID,Name\n7,{first}\n8,{second}\n".encode(code_page))
    download = sort_download([pattern.format(first)], roster, None)
    assert {student.rows: student.name for student in download.students} == {(0,): first, (1,): second}
    assert f"Check these names: {first}, {second}." in download.warnings[-1]
    upload, _ = upload_sheet(roster, {student: 8 for student in download.students if student.files}, maximum=16)
    assert upload == f"ID,Name,ridge_lasso\r\n7,{first},8.00\r\n8,{second},\r\n".encode(code_page)


@pytest.mark.parametrize("code_page", CODE_PAGES)
def test_without_that_help_a_garbled_name_is_not_shown_and_the_instructor_is_told(tmp_path, code_page):
    first, second = CODE_PAGES[code_page]
    roster = roster_of(tmp_path, f"ID,Name\n7,{first}\n8,{second}\n9,Cy Moss\n".encode(code_page))
    download = sort_download(["7.ipynb"], roster, None)
    shown = {"cp1252": [first, second], "cp1254": ["Ayþe Yýldýz", "Çaðrý Öz"]}.get(code_page, ["", ""])
    assert [student.name for student in download.students] == [*shown, "Cy Moss"]
    assert "was read as" in download.warnings[0]
    assert "save the roster as CSV UTF-8" in download.warnings[0]


def test_the_assignments_title_tells_the_code_page_of_its_column(tmp_path):
    (tmp_path / "r.csv").write_bytes(CANVAS.replace("Ridge", "Регрессия").replace("ö", "o").encode("cp1251"))
    assert read_roster(tmp_path / "r.csv", assignment="r", title="Регрессия", column=None).column == "Регрессия (901)"


@pytest.mark.parametrize(
    ("system", "header"),
    [
        ("Blackboard", "Apellidos,Nombre,Usuario,Número,Acceso,Disponible,Ridge [Puntos totales: 10 Puntuación] |7"),
        ("Blackboard", "Nachname,Vorname,Benutzer,Nr,Zugriff,Verfügbar,Ridge [Punkte: bis zu 10 Punktzahl] |7"),
        ("Blackboard", "姓氏,名字,用户名,学生 ID,上次访问,可用性,Ridge [总分: 10 分数] |7"),
        ("Brightspace", "Code,Utilisateur,Nom,Prénom,Ridge Note en points <Numérique Maximum:10>,Fin de ligne"),
        ("Brightspace", "OrgDefinedId,Usuario,Apellido,Nombre,Ridge Puntos <Numérico Máx:10 Peso:5>,Fin de línea"),
        ("", "Matrikelnummer,Vollständiger Name,Adresse"),
    ],
)
def test_a_translated_sheet_is_known_by_its_structure(tmp_path, system, header):
    english = roster_of(tmp_path, ROSTERS[system])
    roster = roster_of(tmp_path, header + "\n" + ROSTERS[system].split("\n", 1)[1])
    assert (roster.system, roster.layout, roster.people) == (system, english.layout, english.people)


def test_a_list_in_another_language_has_its_names_in_two_columns(tmp_path):
    roster = roster_of(
        tmp_path, "Liste\nName;Vorname;Kennung;Matrikel\nQuill;Ada;aquill;100001\nFenn;Bo;bfenn;100002\n"
    )
    assert [(p.name, p.identifiers) for p in roster.people][1] == ("Fenn Bo", ("bfenn", "100002"))


@pytest.mark.parametrize(
    ("sheet", "entry", "warning"),
    [
        ("Name,Email,Assignment: Ridge (Real)\nAda Quill,aquill@x.org,-", "", "not under 'Assignment: Ridge (Real)'"),
        (
            PLAIN,
            "Moodle",
            "read as a plain list. So the marks in the column 'ridge_lasso' of upload.csv are not scaled",
        ),
        (PLAIN, "Canvas", "give --roster its export"),
        (CANVAS.replace("Section,", "Sección,"), "Canvas", "no column Section"),
        (BLACKBOARD.replace("Score", "分数"), "Blackboard", "'分数' was taken to mean points"),
        (BRIGHTSPACE.replace("Points Grade", "Note"), "Brightspace", "The marks go under 'Ridge Note <"),
    ],
)
def test_what_had_to_be_assumed_about_a_sheet_is_a_warning(tmp_path, sheet, entry, warning):
    (found,) = sort_download([ADA[entry]], roster_of(tmp_path, sheet), None).warnings
    assert warning in found


@pytest.mark.parametrize("system", ROSTERS)
def test_an_ordinary_sheet_needs_no_warning(tmp_path, system):
    assert sort_download([ADA[system]], roster_of(tmp_path, ROSTERS[system]), None).warnings == ()


def test_a_filled_column_without_a_heading_is_kept(tmp_path):
    assert roster_of(tmp_path, "ID,Name,,\n7,Ada,ill,\n").cells == (("7", "Ada", "ill"),)


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_headings_may_be_in_any_case(tmp_path, system, case):
    header, rest = ROSTERS[system].split("\n", 1)
    roster = roster_of(tmp_path, f"{case(header)}\n{rest}")
    assert (roster.system, roster.layout) == (system, roster_of(tmp_path, ROSTERS[system]).layout)


@pytest.mark.parametrize(
    ("text", "key", "name", "maximum"),
    [
        ("LastName,FirstName,ID,Section,Ridge (9)\n    Points Possible,,,,10\nQ,Ada,101,,\n", "101", "Ada Q", 10),
        (
            "Student,ID,SIS Login ID,Integration ID,Root Account,Section,Notes,Ridge (901)\nQ,101,q,i,r,A,,\n",
            "101", "Q", None,
        ),
        (MOODLE.replace("Maximum Grade", "Maximum grade"), "4401", "Ada Quill", 10),
        (BLACKBOARD.replace(" Score]", "]"), "aquill", "Ada Quill", 10),
        ("OrgDefinedId,Username,Ridge Points Grade,End-of-Line Indicator\n#S0001,#aquill,8,#\n", "aquill", "", None),
        ("OrgDefinedId\tRidge Points Grade\tEnd-of-Line Indicator\n#S0001\t8\t#\n", "S0001", "", None),
        (BRIGHTSPACE.replace("10>", "12.5 Weight:5>"), "aquill", "Ada Quill", 12.5),
        ("Name\n李 明\n", "李 明", "李 明", None),
        ('ID\n="007"\n', "007", "", None),
    ],
)  # fmt: skip
def test_each_spelling_of_a_sheet(tmp_path, text, key, name, maximum):
    roster = roster_of(tmp_path, text)
    assert (roster.people[0].key, roster.people[0].name, roster.layout.maximum) == (key, name, maximum)


@pytest.mark.parametrize(
    ("header", "word"),
    [
        ("ID,Name,Mail,Status,Bewertung,Bestwert,Offen,Geändert (Abgabe),Geändert (Bewertung),K", "Teilnehmer/in"),
        ("识别码,全名,电子邮件,状态,成绩,最高分,可更改,最后修改（提交）,最后修改（成绩）,评语", "参与者"),
    ],
)  # fmt: skip
def test_translated_moodle_headings_are_known_by_their_order(tmp_path, header, word):
    roster = roster_of(tmp_path, header + "\n" + MOODLE.split("\n", 1)[1].replace("Participant ", word))
    assert (roster.system, roster.layout) == ("Moodle", roster_of(tmp_path, MOODLE).layout)
    assert [person.key for person in roster.people] == ["4401", "4402", "4403"]


@pytest.mark.parametrize("column", ["Quiz", "quiz (900)", "900"])
def test_the_flag_names_a_column_by_title_heading_or_id(tmp_path, column):
    assert roster_of(tmp_path, CANVAS, column).column == "Quiz (900)"


def test_the_assignments_id_names_a_column(tmp_path):
    assert roster_of(tmp_path, CANVAS.replace("Ridge (", "Ridge-Lasso (")).column == "Ridge-Lasso (901)"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CANVAS.replace("Ridge (", "Ridge 2 ("), r"no column called .* --column .*'Ridge 2 \(901\)'"),
        (CANVAS.replace("Quiz", "Ridge"), "several columns"),
        (CANVAS.replace("10.00", '"1,000"'), "'1,000', which is not clearly one number"),
        (CANVAS.replace(",102,", ",101,"), "line 5: 101 is on line 4 too"),
        (CANVAS.replace('"Quill, Ada"', "Quill, Ada"), "line 4: more cells than headings"),
        (MOODLE.replace("Maximum Grade", "Scale").replace("10.00", "Pass"), "no maximum grade"),
        (BLACKBOARD.replace("Score", "Letter"), "shows Letter"),
        (BLACKBOARD.replace("Score", "Porcentaje"), "shows Porcentaje"),
        (BLACKBOARD.replace("Score", "百分比").replace("7.25", "72.5%"), "shows 72.5%"),
        (BRIGHTSPACE.replace("Points Grade", "2 Note"), "no column called"),
        (PLAIN.split("\n")[0], "lists no students"),
        ("", "no row of headings"),
        ("ann\nbob\n", "no row of headings"),
        (b"\xd0\xcf\x11\xe0\0\0", "neither CSV nor"),
        (b"PK\x03\x04 cut short", "neither CSV nor"),
        pytest.param(workbook(cells(PLAIN), cells(PLAIN)[:2]), "several worksheets", id="two worksheets"),
        pytest.param("ID\n" + "1\n" * sheets.MAX_ROWS, "too large", id="too many rows"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused_in_one_line(tmp_path, content, message):
    with pytest.raises(UserError, match=rf"^[^\n]*roster\.csv[^\n]*{message}[^\n]*$"):
        roster_of(tmp_path, content)


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(sheets.MAX_BYTES + 1))
    with pytest.raises(UserError, match="too large"):
        roster_of(tmp_path, data.getvalue())


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv cannot be read"):
        read_roster(tmp_path / "absent.csv", assignment="a", title="A", column=None)


@given(system=st.sampled_from(list(ROSTERS)), start=st.integers(0, 400), cut=st.integers(0, 40), junk=st.binary())
def test_a_damaged_roster_is_read_or_refused(tmp_path_factory, system, start, cut, junk):
    data = ROSTERS[system].encode()
    with contextlib.suppress(UserError):
        roster = roster_of(tmp_path_factory.getbasetemp(), data[:start] + junk + data[start + cut :])
        upload_sheet(roster, dict.fromkeys(class_of([ADA[system]], roster).values(), 1.0), maximum=2)
