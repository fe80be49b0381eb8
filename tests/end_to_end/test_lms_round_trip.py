"""A made-up class of 30 goes from each system's download to its upload, and is marked between two runs."""

import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from html import unescape
from html.parser import HTMLParser

import nbformat
import pytest
from nbgrader.api import Gradebook

from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.marks.late_options import read_policy
from tests.helpers.lms_samples import cells, written
from tests.helpers.made_up_course import filled, grade_class, make_course, sheet
from tests.helpers.notebooks import ml_lab

pytestmark = pytest.mark.slow

DUE = datetime(2026, 10, 1, 23, 59)
RULES = {"due": f"{DUE:%F %R}", "timezone": "Europe/Prague", "grace": "15m", "late_penalty": "10", "late_cap": "30"}
FORMULA, SCRIPT = "=1+1", "<script>alert(1)"
STRAY = "sent by email.ipynb"


@dataclass
class Person:
    """A made-up student, with the totals out of 10 that they should get once the written answer has 3 of its 4."""

    k: int
    story: str
    total: float | None = 9
    auto_only: float | None = 6
    delay: timedelta = timedelta(hours=-5)
    files: list[tuple[str, bytes]] = field(default_factory=list)  # one for each attempt

    def __post_init__(self):
        self.first = {"formula": FORMULA, "script": SCRIPT, "accents": "Žofie"}.get(self.story, "Made")
        self.last = f"Up{chr(97 + self.k // 26)}{chr(97 + self.k % 26)}"
        self.name, self.login, self.number = f"{self.first} {self.last}", f"user{self.k:02}", str(101 + self.k)
        self.time = DUE + self.delay
        self.old_mark = "7.00" if self.story in ("unreadable", "missing") else ""


class Canvas:
    header = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (900)", "Sums (901)")
    above, mark, kept = (("    Points Possible", "", "", "", "", "5.00", "20.00"),), 6, (0, 1, 2, 3, 4, 6)

    def id(self, person):
        return person.number

    def row(self, p):
        return [f"{p.last}, {p.first}", p.number, f"00{p.number}", p.login, "A", "4.50", p.old_mark]

    def prefix(self, p, attempt, time):
        name = "".join(filter(str.isalnum, p.last + p.first)).lower()
        return f"{name}_{'LATE_' * (time > DUE)}{p.number}_{9000 + 2 * p.k + attempt}_"


class Moodle:
    header = ("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade")
    header += ("Last modified (submission)", "Last modified (grade)")
    above, mark, kept = (), 4, range(8)

    def id(self, person):
        return person.number

    def row(self, p):
        time = f"{p.time:%A, %d %B %Y, %I:%M %p}" if p.files else "-"
        return [
            f"Participant {p.number}",
            p.name,
            f"{p.login}@example.edu",
            "Submitted",
            p.old_mark,
            "20.00",
            time,
            "-",
        ]

    def prefix(self, p, attempt, time):
        return f"{p.name}_{p.number}_assignsubmission_file/"


class Blackboard:
    header = ("Last Name", "First Name", "Username", "Student ID", "Sums [Total Pts: 20 Score] |700123")
    above, mark, kept = (), 4, range(5)

    def id(self, person):
        return person.login

    def row(self, p):
        return [p.last, p.first, p.login, f"00{p.number}", p.old_mark]

    def prefix(self, p, attempt, time):
        return f"Sums_{p.login}_attempt_{time:%Y-%m-%d-%H-%M-%S}_"


class Brightspace:
    header = ("OrgDefinedId", "Username", "Last Name", "First Name", "Sums Points Grade <Numeric MaxPoints:20>")
    header += ("End-of-Line Indicator",)
    above, mark, kept = (), 4, (0, 1, 4, 5)  # it takes no names back

    def id(self, person):
        return person.number if person.files else person.login

    def row(self, p):
        return [f"#00{p.number}", f"#{p.login}", p.last, p.first, p.old_mark, "#"]

    def prefix(self, p, attempt, time):
        return f"{p.number}-7701 - {p.name} - {time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}/"


def made_up_class(root):
    right = notebook_bytes(filled(root))
    wrong = notebook_bytes(filled(root, double="def double(x):\n    return x + 2"))
    shouting = notebook_bytes(filled(root, why=SCRIPT, total=f"print({SCRIPT!r})\ndef total(x):\n    return sum(x)"))
    day = timedelta(days=1)
    stories = {
        "in the grace period": {"delay": timedelta(minutes=10)},
        "late": {"delay": 1.5 * day, "total": 7, "auto_only": 4.8},
        "very late": {"delay": 6 * day, "total": 6, "auto_only": 4.2},
        "extended": {"delay": 1.5 * day},
        "missing": {"files": [], "total": None, "auto_only": None},
        "by email": {"files": []},
        "unreadable": {"files": [("sums.ipynb", right[:400])], "total": None, "auto_only": None},
        "repeated": {"files": [("sums.ipynb", wrong), ("sums-1.ipynb", right)]},
        "renamed": {"files": [("final FINAL (2).ipynb", right)]},
        "wrong": {"files": [("sums.ipynb", wrong)], "total": 6, "auto_only": 3},
        "not marked": {"total": None},
        "formula": {},
        "script": {"files": [(f"{FORMULA}.ipynb", b""), (f"{SCRIPT}.ipynb", shouting)]},
        "accents": {},
    }
    stories |= {f"plain {k}": {} for k in range(30 - len(stories))}
    usual = {"files": [("sums.ipynb", right)]}
    return {story: Person(k, story, **usual | facts) for k, (story, facts) in enumerate(stories.items())}, right


def download(root, lms):
    """Write the zip, the roster and the extensions, and return the class."""
    people, right = made_up_class(root)
    with zipfile.ZipFile(root / "download.zip", "w") as archive:
        archive.writestr(STRAY, right)
        for person in people.values():
            for attempt, (name, content) in enumerate(person.files):
                time = person.time - timedelta(hours=len(person.files) - 1 - attempt)
                person.prefix = lms.prefix(person, attempt, time)
                archive.writestr(person.prefix + name, content)
    roster = [lms.header, *lms.above, *map(lms.row, people.values())]
    (root / "roster.csv").write_bytes(written(roster).encode())
    extensions = [["student", "due", "submitted"], [people["extended"].login, "2d", ""]]
    # Canvas gives no times, and Moodle has none for work that came another way.
    without_time = {Canvas: ["in the grace period", "late", "very late", "extended"], Moodle: ["by email"]}
    extensions += [[people[s].login, "", f"{people[s].time:%F %R}"] for s in without_time.get(type(lms), [])]
    (root / "extensions.csv").write_text(written(extensions))
    return people


def check_upload(root, lms, people, marks):
    """The upload has no other assignment's column, and no mark but the final ones. Moodle skips an empty grade."""
    expected = [list(lms.header), *map(list, lms.above)]
    for person in people.values():
        row = [f"'{cell}" if cell.startswith(FORMULA) else cell for cell in lms.row(person)]
        row[lms.mark] = f"{marks[person.story]:.2f}" if person.story in marks else ""
        if row[lms.mark] or isinstance(lms, Moodle):
            expected.append(row)
    assert cells((root / "marks" / "upload.csv").read_bytes()) == [[row[k] for k in lms.kept] for row in expected]


def tags(page):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: found.add(tag)
    parser.feed(page)
    return found


@pytest.mark.parametrize("lms", [Canvas(), Moodle(), Blackboard(), Brightspace()], ids=lambda lms: type(lms).__name__)
def test_a_class_goes_from_download_to_upload(tmp_path, lms):
    root, out = make_course(tmp_path), tmp_path / "marks"
    people = download(root, lms)
    inputs = {path: path.read_bytes() for path in (root / "download.zip", root / "roster.csv")}
    policy = read_policy(**RULES, extensions=root / "extensions.csv")
    options = {"submissions": root / "download.zip", "roster": root / "roster.csv", "policy": policy, "jobs": 2}

    # Before any marking, the upload changes nobody's mark.
    _, rows = grade_class(root, **options)
    statuses = {person.story: rows[lms.id(person)]["status"] for person in people.values() if person.files}
    assert statuses == dict.fromkeys(statuses, "needs_marking") | {"unreadable": "unreadable"}
    assert sum(row["status"] == "missing" for row in rows.values()) == 2
    assert "damaged or cut short" in rows[lms.id(people["unreadable"])]["notes"]
    assert "several attempts" in rows[lms.id(people["repeated"])]["notes"]
    assert "--match" in rows[STRAY]["notes"]
    assert STRAY in (out / "report.html").read_text(encoding="utf-8").partition("Autograded scores")[0]
    check_upload(root, lms, people, {})
    assert "2 days begun" in rows[lms.id(people["late"])]["notes"]

    # The stray file is given to its student, and the autograded points go up alone.
    (root / "match.csv").write_text(f"submission,student\n{STRAY},{people['by email'].login}\n")
    options["matches"] = root / "match.csv"
    summary, _ = grade_class(root, auto_only=True, **options)
    assert summary.ran == []
    check_upload(root, lms, people, {s: p.auto_only * 20 / 6 for s, p in people.items() if p.auto_only})

    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "made_up") as gradebook:  # as the formgrader does it
        for mark in summary.marks:
            key = mark.student.key
            if mark.record and mark.student.id != lms.id(people["not marked"]):
                grade = gradebook.find_grade("why", "sums", "sums", key)
                grade.manual_score, grade.needs_manual_grade = 3, False
                gradebook.find_comment("why", "sums", "sums", key).manual_comment = f"Good, {key}. {SCRIPT}"
        gradebook.db.commit()

    if isinstance(lms, Moodle):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in RULES.items()]
        flags += ["--roster=roster.csv", "--match=match.csv", "--extensions=extensions.csv", "--timeout=20"]
        result = ml_lab("grade", "sums", "download.zip", "--out=marks", *flags, cwd=root)
        assert result.returncode == 0, result.stderr
        assert "27 graded, 1 missing, 1 needs_marking, 1 unreadable" in result.stdout
    else:
        assert grade_class(root, **options)[0].ran == []
    check_upload(root, lms, people, {story: 2 * person.total for story, person in people.items() if person.total})
    rows = sheet(out / "grades.csv")
    assert len(rows) == 30
    assert [rows[lms.id(people["late"])][k] for k in ("auto_score", "manual_score", "late_penalty", "total")] == list(
        "6327"
    )

    with zipfile.ZipFile(out / "feedback.zip") as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert len(members) == 28
    if isinstance(lms, Canvas):  # which returns each under the name of the student's notebook
        notebooks = {name: nbformat.reads(text, 4) for name, text in members.items() if name.endswith(".ipynb")}
        for name, notebook in notebooks.items():
            nbformat.validate(notebook)
            members[name.removesuffix("ipynb") + "html"] = notebook.cells[0].source
            del members[name]
        assert len(notebooks) == 27  # the work that came by email has no upload to answer
    pages = {}
    for story, person in people.items():
        if person.files and story != "unreadable":
            name = f"{person.login}.html" if isinstance(lms, Blackboard) else f"{person.prefix}feedback.html"
            pages[story] = unescape(members[name.replace("<", "-").replace(">", "-")])
            assert person.last in pages[story]
            assert (f"Good, {lms.id(person)}." in pages[story]) == (story != "not marked")
    assert "2 days begun × 10% = 20%, and 20% of 10 points is 2." in pages["late"]
    assert "9 − 2 = 7" in pages["late"]
    assert "6 days begun × 10% = 60%, capped at 30%" in pages["very late"]
    assert "Late." not in pages["extended"] + pages["in the grace period"]

    # Names stay text.
    report = (out / "report.html").read_text(encoding="utf-8")
    assert SCRIPT in pages["script"]
    assert SCRIPT in unescape(report)
    for page in [report, *members.values()]:
        assert tags(page) & {"h1", "script"} == {"h1"}
    for name in ("grades.csv", "upload.csv"):
        assert not [cell for row in cells((out / name).read_bytes()) for cell in row if cell.startswith("=")]
    assert rows[lms.id(people["script"])]["notes"].startswith(f"'{FORMULA}.ipynb")
    assert inputs == {path: path.read_bytes() for path in inputs}
