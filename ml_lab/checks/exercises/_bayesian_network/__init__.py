"""The exercises of the assignment in solutions/bayesian_network."""
