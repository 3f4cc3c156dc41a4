"""The tables that all models share, as the .cuh files of ../../models/ have them."""
