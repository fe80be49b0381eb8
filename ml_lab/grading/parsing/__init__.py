"""Reading sheets, times, names and numbers as people and programs write them."""
