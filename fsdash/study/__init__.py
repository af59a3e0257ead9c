"""A study: its steps, its folder, and the jobs that run them."""
