"""The `reference` backend: plain Python, and the oracle for the others."""
