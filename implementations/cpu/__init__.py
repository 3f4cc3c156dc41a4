"""The `cpu` backend: a Numba kernel on a pool of threads."""
