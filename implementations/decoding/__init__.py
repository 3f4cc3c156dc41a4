"""From ids back to text on the host, by a table of each id's bytes."""
