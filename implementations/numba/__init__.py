"""The encoding kernel in Numba CUDA."""
