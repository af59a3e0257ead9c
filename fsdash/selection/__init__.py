"""The kept features, and the rules that choose how many there are: one file each, and their table."""
