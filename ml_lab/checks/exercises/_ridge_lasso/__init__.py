"""The exercises of the assignment in solutions/ridge_lasso."""
