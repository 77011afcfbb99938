"""Results as tables, JSON and CSV, and progress on the terminal."""
