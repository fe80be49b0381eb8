"""The exercises of the assignment in solutions/least_squares."""
