"""`warppiece backends`"""

from warppiece.implementations.registry import (
    AUTO,
    backend_names,
    choose_backend,
    unavailable_reason,
)


def run() -> None:
    """List which backends can run here, and why others cannot."""
    names = backend_names()
    automatic = choose_backend(AUTO).name
    for name in names:
        if reason := unavailable_reason(name):
            status = f"unavailable: {' '.join(reason.splitlines())}"
        else:
            status = f"available (chosen by {AUTO})" if name == automatic else "available"
        print(f"{name:<{max(map(len, names))}}  {status}")
