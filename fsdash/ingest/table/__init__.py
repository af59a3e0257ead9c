"""A file's cells, before any column has a role."""
