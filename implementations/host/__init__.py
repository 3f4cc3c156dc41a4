"""What every backend needs of the host: threads, strings, and compiled code kept on disk."""
