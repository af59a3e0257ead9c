"""A study: its settings, its steps and their results."""
