"""How the other stages see a notebook: its cells, their statements, and the instructor's original."""
