"""The queue of a dashboard's jobs, and the processes that run them."""
