"""Stage 2: rebuild a damaged notebook from the original and the student's own cells."""
