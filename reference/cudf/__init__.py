"""cuDF's hash file: its lookup and its builder, in exact integers."""
