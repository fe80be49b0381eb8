"""The exercises of the assignment in solutions/gaussian_process."""
