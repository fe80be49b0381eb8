"""Made-up rosters in each system's shape."""

import csv
import io

from ml_lab.grading.lms import read_roster, sort_download

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (900),Ridge (901),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Quill, Ada",101,0001,aquill,Section A,4.50,,80.00
"Fenn, Bö",102,0002,bfenn,Section A,N/A,7.25,72.50
"Moss, Cy",103,0003,cmoss,Section A,3.00,EX,60.00
"Student, Test",999,,0a1b2c,Section A,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 4401,Ada Quill,aquill@example.edu,Submitted,,10.00,Yes,"Thursday, 1 October 2026, 11:20 PM",-,
Participant 4402,Bö Fenn,bfenn@example.edu,Submitted,7.25,10.00,Yes,"Friday, 2 October 2026, 12:05 AM",-,Good
Participant 4403,Cy Moss,cmoss@example.edu,No submission,,10.00,No,-,-,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Last Access","Availability","Ridge [Total Pts: 10 Score] |700123"
"Quill","Ada","aquill","0001","2026-10-01 10:00:00","Yes","Needs Grading"
"Fenn","Bö","b_fenn","0002","2026-10-01 10:00:00","Yes","7.25"
"Moss","Cy","cmoss","0003","","Yes",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Ridge Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#0001,#aquill,Quill,Ada,,#
#0002,#bfenn,Fenn,Bö,7.25,#
#0003,#cmoss,Moss,Cy,,#
"""
PLAIN = """\
Student ID,Name,Email
0001,Ada Quill,aquill@example.edu
0002,Bö Fenn,bfenn@example.edu
0003,Cy Moss,cmoss@example.edu
"""
ROSTERS = {"Canvas": CANVAS, "Moodle": MOODLE, "Blackboard": BLACKBOARD, "Brightspace": BRIGHTSPACE, "": PLAIN}
ADA = {
    "Canvas": "quillada_101_9001_ridge.ipynb",
    "Moodle": "Ada Quill_4401_assignsubmission_file/ridge.ipynb",
    "Blackboard": "Ridge_aquill_attempt_2026-10-01-23-20-05_ridge.ipynb",
    "Brightspace": "50101-7701 - Ada Quill - Oct 1, 2026 1120 PM/ridge.ipynb",
    "": "aquill.ipynb",
}


def roster_of(folder, content, column=None):
    path = folder / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_roster(path, assignment="ridge_lasso", title="Ridge", column=column)


def class_of(entries, roster=None, matches=None):
    download = sort_download(entries, roster, matches, assignment="ridge_lasso")
    return {student.id: student for student in download.students}


def matches(folder, *rows):
    (folder / "match.csv").write_text("\n".join(["submission,student", *rows]))
    return folder / "match.csv"


def cells(text):
    return list(csv.reader(io.StringIO(text.decode("utf-8-sig") if isinstance(text, bytes) else text, newline="")))


def written(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()
