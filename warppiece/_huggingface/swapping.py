"""Putting our tokenizer in the place of a model's own."""

import sys
from typing import Any, TypeAlias, TypeVar

from warppiece.implementations.registry import AUTO

from .tokenizer import Tokenizer

Model = TypeVar("Model")
_Place: TypeAlias = tuple[Any, str]
"""An object, and the attribute in which it keeps a tokenizer."""


def accelerate(model: Model, *, backend: str = AUTO) -> Model:
    """Swap the tokenizer of a `SentenceTransformer`, `CrossEncoder` or pipeline, and return it.

    If it has a tokenizer that `Tokenizer.from_transformers` refuses, it is left as it was.
    """
    places = _places_in(model)
    if not places:
        raise ValueError(f"this {type(model).__name__} has no tokenizer to swap")
    # By identity: a limit that is set on a shared tokenizer must still reach all who share it.
    theirs = {id(getattr(*place)): getattr(*place) for place in places}
    ours = {
        key: Tokenizer.from_transformers(tokenizer, backend).as_transformers()
        for key, tokenizer in theirs.items()
    }
    for holder, name in places:
        setattr(holder, name, ours[id(getattr(holder, name))])
    return model


def _places_in(model: Any) -> list[_Place]:
    if _is_a(model, "sentence_transformers", "SentenceTransformer", "CrossEncoder"):
        return _places_in_modules(list(model.modules()))
    if not _is_a(model, "transformers", "Pipeline"):
        raise TypeError(
            "accelerate() takes a SentenceTransformer, a CrossEncoder or a transformers pipeline, "
            f"not {type(model).__name__}: for a tokenizer, use Tokenizer.from_transformers"
        )
    if model.tokenizer is None:
        return []
    if model.processor is not None:
        raise _unsupported(model, model.processor)
    return [(model, "tokenizer")]


def _places_in_modules(modules: list[Any]) -> list[_Place]:
    formatters = [each.input_formatter for each in modules if hasattr(each, "input_formatter")]
    places = [
        (holder, name)
        for holder in (*modules, *formatters)
        for name in ("processor", "tokenizer")
        if _is_a_tokenizer(vars(holder).get(name))
    ]
    found = {id(getattr(*place)) for place in places}
    for module in reversed(modules):  # children first, since a parent shows its child's
        tokenizer = getattr(module, "tokenizer", None)
        if tokenizer is not None and id(tokenizer) not in found:
            raise _unsupported(module, getattr(module, "processor", tokenizer))
    return places


def _unsupported(holder: Any, encoder: Any) -> ValueError:
    kind = type(encoder)
    return ValueError(
        f"this {type(holder).__name__} encodes text with a {kind.__module__}.{kind.__name__}, but "
        "only a transformers tokenizer that it holds directly can be swapped"
    )


def _is_a_tokenizer(value: Any) -> bool:
    return isinstance(value, Tokenizer) or _is_a(value, "transformers", "PreTrainedTokenizerBase")


def _is_a(value: Any, library: str, *classes: str) -> bool:
    """A library that is not loaded cannot have made it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))
