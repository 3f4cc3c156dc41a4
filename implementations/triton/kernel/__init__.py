"""The Triton kernel. It starts in encode.py."""
