"""What each column is for: label, group, id or feature."""
