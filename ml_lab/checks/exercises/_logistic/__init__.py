"""The exercises of the assignment in solutions/logistic."""
