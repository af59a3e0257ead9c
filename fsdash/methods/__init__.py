"""One file a ranking method, and the one table that lists them."""
