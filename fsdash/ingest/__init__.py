"""A file in, a data set out."""
