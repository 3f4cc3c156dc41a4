"""The files that make up one model on one backend. Caches and records are keyed by them."""

from pathlib import Path

from .models import MODELS

IMPLEMENTATIONS = Path(__file__).resolve().parent

_SUFFIXES = (".py", ".cu", ".cuh", ".json")
_SHARED = ("arrays", "host", "models", "packing", "../reference")
_REGISTRATIONS = ("registry.py", "models/__init__.py")


def models_of(backend: str) -> tuple[str, ...]:
    """Those that have a folder in the backend's."""
    return tuple(model for model in MODELS if (IMPLEMENTATIONS / backend / model).is_dir())


def source_files(model: str, *folders: str) -> list[Path]:
    """Of these folders and of all that backends share, but of no other model."""
    others = set(MODELS) - {model}
    files = list(IMPLEMENTATIONS.glob("*.py"))
    for folder in ((IMPLEMENTATIONS / name).resolve() for name in (*_SHARED, *folders)):
        found = (path for path in folder.rglob("*") if path.suffix in _SUFFIXES)
        files += [path for path in found if not others & set(path.relative_to(folder).parts)]
    return sorted(set(files) - {IMPLEMENTATIONS / name for name in _REGISTRATIONS})
