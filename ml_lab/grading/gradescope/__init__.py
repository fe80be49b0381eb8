"""The Gradescope autograder. Import nothing here, since `run` has to start where nbgrader is not installed."""
