"""The processes that run a notebook's code. docs/grader.md describes what each may see and do."""
