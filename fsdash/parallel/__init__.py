"""Independent tasks on local cores or on a Dask cluster, with the same results on either."""
