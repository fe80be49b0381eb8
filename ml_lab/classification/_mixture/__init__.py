"""Gaussian mixtures, fitted by expectation-maximisation: chapter 10. Start reading at `em`."""
