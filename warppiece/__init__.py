"""Exact WordPiece (BERT) tokenization on the GPU and the CPU."""
