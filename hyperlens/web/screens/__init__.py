"""What each screen shows. A function takes a visit, and gives the values for a template."""
