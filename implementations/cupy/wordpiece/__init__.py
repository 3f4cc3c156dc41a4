"""The WordPiece kernel. Start with encode.cu."""
