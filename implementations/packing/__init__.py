"""From unpadded ids to the arrays that a model takes: templates, windows, padding and masks."""
