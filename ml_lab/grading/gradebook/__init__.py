"""Storing results in nbgrader's database, and reading back what markers have entered."""
