"""The exercises of the assignment in solutions/naive_bayes."""
