"""What each idea in the CUDA kernels bought: edits that take one out, and change no id."""
