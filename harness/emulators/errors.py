"""What the emulators raise."""


class CompileError(RuntimeError):
    """The compiler refused the source. The message holds what it said."""


class KernelError(RuntimeError):
    """A launch, or the kernel itself, did what would be wrong on a GPU."""
