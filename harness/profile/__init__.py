"""`warppiece profile`: where the time of a GPU backend's kernels goes."""
