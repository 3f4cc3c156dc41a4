"""What the kernels of all models share."""
