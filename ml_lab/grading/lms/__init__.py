"""Reading the downloads and rosters of Canvas, Moodle, Blackboard and Brightspace, and writing their uploads.

The formats come from the vendors' sources and documentation. None was tried on a live system.
"""

from ml_lab.grading.lms.download import sort_download
from ml_lab.grading.lms.feedback import feedback_content, feedback_names
from ml_lab.grading.lms.records import Download, HandedIn, Roster, Student
from ml_lab.grading.lms.roster import read_roster
from ml_lab.grading.lms.upload import upload_sheet

__all__ = [
    "Download",
    "HandedIn",
    "Roster",
    "Student",
    "feedback_content",
    "feedback_names",
    "read_roster",
    "sort_download",
    "upload_sheet",
]
