"""The optional packages, imported when a job needs them."""

from importlib import import_module
from typing import Any

_EXTRAS = {"pyarrow": "arrow", "distributed": "dask"}


class MissingExtraError(ImportError, ValueError):
    """Also a ValueError, so that the command counts it as bad usage."""


def require(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingExtraError(
            f"{purpose} needs {package}: install warppiece's `{_EXTRAS[package]}` extra"
        ) from error
