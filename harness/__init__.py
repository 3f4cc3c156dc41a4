"""What checks and times the backends. Nothing here is needed to tokenize."""
