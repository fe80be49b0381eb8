"""Small helpers that every other package may use. None of them knows about notebooks or marks."""
