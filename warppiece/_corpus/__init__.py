"""Streaming files of rows in, and files of ids out."""
