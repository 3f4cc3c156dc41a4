"""Values that are already in a result, as lists or as another library's arrays."""

from typing import Any

import numpy as np

from warppiece._rows.tensors import library


def as_lists(value: Any) -> Any:
    """NumPy, torch and CuPy arrays and scalars as Python's lists and numbers, at any depth."""
    if hasattr(value, "tolist"):
        if getattr(value, "dtype", None) != "O":
            return value.tolist()
        value = value.tolist()  # its items may be arrays themselves
    if isinstance(value, list | tuple):
        return [item if type(item) is int else as_lists(item) for item in value]
    return value


def convert(name: str, value: Any, kind: str, prepend_axis: bool) -> Any:
    """Lists, or another library's array, as an array of `kind`."""
    owner = type(value).__module__.partition(".")[0]
    if kind == "pt" and owner in ("torch", "cupy"):
        array = value if owner == "torch" else library("torch").from_dlpack(value)
    elif kind == "cp" and owner == "cupy":
        array = value
    elif kind == "cp" and owner == "torch" and value.is_cuda:
        array = library("cupy").from_dlpack(value)
    else:
        array = _as_numpy(name, value, owner)
        if kind != "np" and array.dtype.kind not in "biuf":
            raise ValueError(f"{name!r} does not hold numbers, so it cannot become a tensor")
        if kind == "cp":
            array = library("cupy").asarray(array)
        elif kind == "pt":
            torch = library("torch")
            # Python's floats take torch's default type, and not NumPy's.
            is_float = array.dtype.kind == "f" and not hasattr(_first_item(value), "dtype")
            array = torch.tensor(array, dtype=torch.get_default_dtype() if is_float else None)
    return array[None] if prepend_axis else array


def _first_item(value: Any) -> Any:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def _as_numpy(name: str, value: Any, owner: str) -> Any:
    if owner == "cupy":
        return value.get()
    try:
        array = np.asarray(value.cpu() if owner == "torch" else value)
    except ValueError:
        raise ValueError(f"the rows of {name!r} differ in length: pad them first") from None
    return array.astype(np.int64) if array.size == 0 and owner == "builtins" else array
