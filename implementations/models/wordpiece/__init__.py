"""WordPiece as flat arrays, for every compiled backend."""
