"""Results and evaluations as web pages, each one self-contained file."""
