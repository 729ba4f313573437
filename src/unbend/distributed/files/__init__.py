"""A table in many files, read and written on a cluster. This needs the extra `dask`."""
