"""The validated data set, its splits and its preparation."""
