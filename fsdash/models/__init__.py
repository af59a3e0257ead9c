"""One file a model that is retrained on a selection, and the table that lists them."""
