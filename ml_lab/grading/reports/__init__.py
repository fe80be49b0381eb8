"""The results folder: grades.csv, the feedback pages, the class report and the files for the LMS."""
