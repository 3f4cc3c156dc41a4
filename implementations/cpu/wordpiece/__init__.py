"""The WordPiece kernel. Start with encode.py."""
