"""A study as tables, a report and other files to take away."""
