"""What a multiprocessor of an H100 holds."""

H100_SHARED_BYTES = {False: 196 << 10, True: 228 << 10}  # without and with spans; L1 has the rest
H100_REGISTERS = 64 << 10
RESERVED_SHARED_BYTES = 1 << 10  # for each block
