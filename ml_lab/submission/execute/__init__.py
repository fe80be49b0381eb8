"""Stage 3: run the repaired notebook in the sandbox, and score each test."""
