"""Two ways to run a Numba CUDA kernel with no GPU.

simulator.py interprets its Python source, and checks every access and shift. compiled.py runs the
LLVM code that Numba makes of it, which tests the types too and is hundreds of times as fast.
"""
