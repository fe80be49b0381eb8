"""Stage 1: read a student's files within the limits, and choose the notebook to grade."""
