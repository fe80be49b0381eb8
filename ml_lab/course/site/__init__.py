"""Building the static site, and printing it as a PDF."""
