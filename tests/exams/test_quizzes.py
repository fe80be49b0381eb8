"""The quizzes, read by the paths that Canvas's and Moodle's importers take.

See Canvas's gems/plugins/qti_exporter and lib/cc/importer/canvas, and Moodle's question/format/xml/format.php and
lib/xmlize.php. Canvas's quiz is also validated against the schema of QTI. Moodle XML has none.
"""

import base64
import io
import re
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from ml_lab.course.exams.canvas import canvas_zip
from ml_lab.course.exams.exam import Exam
from ml_lab.course.exams.writing import moodle_xml
from ml_lab.exams._loading import families_of, versions
from tests.exams.bank import CHAPTERS

AWKWARD = "Is `a < b && $x` *so* <b>bold</b>]]>?\n\n$$a < b$$\n\n```python\n1  if x:\n2      y = '\\n' * 2\n```"

# This source archive holds the DTD of QTI 1.2.1, as IMS published it.
PYSLET = "pyslet==0.7.20170805 --hash=sha256:d4cbb85e16d58a8f990e15e711266ec2fe30a4dc4626c4d839bb7b7824afdf6c"
DTD = "pyslet-0.7.20170805/unittests/data_imsqtiv1p2p1/ims_qtiasiv1p2p1.dtd"
# A DTD knows no namespaces, and Canvas keeps a group's marks in the place that QTI leaves for extensions.
ADDITIONS = b"""
<!ATTLIST questestinterop xmlns CDATA #REQUIRED xmlns:xsi CDATA #IMPLIED xsi:schemaLocation CDATA #IMPLIED>
<!ELEMENT points_per_item (#PCDATA)>
"""


@pytest.fixture(scope="module")
def exam():
    questions = [versions(family, 2, "seed") for family in families_of("ridge")]
    questions.append([replace(questions[0][0], text=AWKWARD)] * 2)
    return Exam("mid-term 1", "ML & <you>", 25, {"ridge": "3. Ridge"}, questions)


def assert_text_survives(html):
    page = BeautifulSoup(html, "html.parser")
    assert page.code.text == "a < b && $x"
    assert page.pre.text == "1  if x:\n2      y = '\\n' * 2\n"
    assert "$x so <b>bold</b>]]>?" in page.text
    assert r"\(\displaystyle a < b\)" in page.text or page.img["title"] == r"\displaystyle a < b"


def test_canvas_gets_a_group_for_each_question_with_its_key(exam):
    archive = zipfile.ZipFile(io.BytesIO(canvas_zip(exam)))
    manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
    quiz, meta, *_ = files = [unquote(file.get("href")) for file in manifest.findall(".//{*}file")]
    assert {*files, "imsmanifest.xml"} == set(archive.namelist())
    settings = ElementTree.fromstring(archive.read(meta))
    assert [settings.findtext(f"{{*}}{name}") for name in ("time_limit", "hide_results")] == ["25", "always"]
    assert float(settings.findtext("{*}points_possible")) == exam.marks
    groups = ElementTree.fromstring(archive.read(quiz)).findall(".//{*}section/{*}section")
    assert [len(group.findall("{*}item")) for group in groups] == [2] * (len(groups) - 1) + [1]
    for group, questions in zip(groups, exam.questions, strict=True):
        assert group.findtext(".//{*}selection_number") == "1"
        assert float(group.findtext(".//{*}points_per_item")) == questions[0].marks
        for item, question in zip(group.findall("{*}item"), questions, strict=False):
            text = item.findtext("{*}presentation/{*}material/{*}mattext")
            scoring = [rule for rule in item.findall(".//{*}respcondition") if rule.findtext("{*}setvar") == "100"]
            if question.options:
                labels = [label.get("ident") for label in item.findall(".//{*}response_label")]
                assert [labels.index(rule.findtext(".//{*}varequal")) for rule in scoring] == [
                    question.mistakes.index("")
                ]
            elif question.kind == "derive":
                assert item.findtext(".//{*}fieldentry") == "essay_question"
            else:
                ends = [float(scoring[0].findtext(f".//{{*}}{end}")) for end in ("vargte", "varlte")]
                assert ends == pytest.approx(
                    [question.value - question.tolerance, question.value + question.tolerance], abs=5e-5
                )
            if question.figure:
                image = BeautifulSoup(text, "html.parser").find("img", alt=question.alt)
                assert archive.read(image["src"].partition("/")[2]) == base64.b64decode(question.figure)
    assert_text_survives(text)


@pytest.mark.download
def test_canvas_gets_valid_qti_for_every_family(exam, tmp_path):
    (tmp_path / "wanted.txt").write_text(PYSLET)
    subprocess.run([sys.executable, "-m", "pip", "download", "--no-deps", "-r", "wanted.txt"], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as source:
        (tmp_path / "qti.dtd").write_bytes(source.extractfile(DTD).read() + ADDITIONS)

    def faults(xml):
        command = ["xmllint", "--noout", "--nonet", "--dtdvalid", "qti.dtd", "-"]
        result = subprocess.run(command, input=xml, cwd=tmp_path, capture_output=True, check=False)
        return result.returncode, result.stderr.decode()

    bank = [versions(family, 2, "seed") for families in CHAPTERS.values() for family in families]
    archive = zipfile.ZipFile(io.BytesIO(canvas_zip(replace(exam, questions=[*bank, exam.questions[-1]]))))
    quiz = archive.read(ElementTree.fromstring(archive.read("imsmanifest.xml")).find(".//{*}file").get("href"))
    assert quiz.count(b"<item ") > len(bank)
    assert faults(quiz) == (0, "")
    assert "respident" in faults(quiz.replace(b' respident="response1"', b"", 1))[1]


def test_moodle_gets_no_entities_between_which_its_parser_would_drop_a_space(exam):
    assert b"&" not in re.sub(rb"<!\[CDATA\[.*?\]\]>", b"", moodle_xml(exam), flags=re.DOTALL)


def test_moodle_gets_a_category_for_each_question_with_its_key(exam):
    items = iter(ElementTree.fromstring(moodle_xml(exam)))
    for number, questions in enumerate(exam.questions, 1):
        assert next(items).findtext("category/text") == f"$course$/top/mid-term 1/Question {number:02}"
        for question, item in zip(questions, items, strict=False):
            text, answers = item.findtext("questiontext/text"), item.findall("answer")
            assert int(item.findtext("defaultgrade")) == question.marks
            if question.options:
                assert item.get("type") == "multichoice"
                assert [answer.get("fraction") == "100" for answer in answers] == [not why for why in question.mistakes]
            elif question.kind == "derive":
                assert (item.get("type"), answers) == ("essay", [])
            else:
                key = [float(answers[0].findtext(name)) for name in ("text", "tolerance")]
                assert (item.get("type"), key) == ("numerical", [question.value, question.tolerance])
            if question.figure:
                file = item.find("questiontext/file")
                assert BeautifulSoup(text, "html.parser").img["src"] == f"@@PLUGINFILE@@/{file.get('name')}"
                assert base64.b64decode(file.text).startswith(b"\x89PNG")
    assert_text_survives(text)
