"""A study's files."""
