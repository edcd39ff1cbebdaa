"""Where the runs of `compare` are made: on this computer, or on a Dask cluster."""
