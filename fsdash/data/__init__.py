"""Files in, a validated data set out; splits and preparation."""
