"""One file a kind of label, and the table that lists them."""
