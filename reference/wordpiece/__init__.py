"""WordPiece, with BERT's text rules."""
