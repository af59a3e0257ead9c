"""Which rows and columns of other tools' exports are data, and which are bookkeeping."""
