"""Grading a whole class, from the LMS's download to its upload. Start at `pipeline`. Students get none of it."""
