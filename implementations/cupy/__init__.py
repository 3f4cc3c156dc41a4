"""The `cupy` backend: CUDA C++ through `cupy.RawKernel`. Start reading at encode.cu."""
