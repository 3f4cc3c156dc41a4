"""Ways to run and to compile GPU code on a machine that has no GPU."""
