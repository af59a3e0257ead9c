"""Second files: of labels, of test rows, of new rows."""
