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


def wants_cluster(workers: int | None, scheduler: str | None) -> bool:
    """Whether the job is for Dask, which is then known to be there."""
    if workers is None and scheduler is None:
        return False
    if workers is not None and scheduler is not None:
        raise ValueError("--workers starts a cluster and --scheduler joins one: pass only one")
    if workers is not None and workers < 1:
        raise ValueError(f"--workers must be at least 1, but is {workers}")
    require("distributed", "running on a cluster")
    require("pyarrow", "running on a cluster")
    return True
