"""The backend written in Triton."""
