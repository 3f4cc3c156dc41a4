"""Each model's files. A model has a folder here whose `FORMAT` is a `Format`."""

from functools import cache
from importlib import import_module

from warppiece.implementations.models import MODELS
from warppiece.reference.model import Model

from .fields import shown
from .interface import Format, Sources
from .tokenizer_json import model_type


@cache
def format_named(model: str) -> Format:
    found: Format = import_module(f".{model}", __name__).FORMAT
    return found


def format_of(vocabulary: Model) -> Format:
    return format_named(vocabulary.model)


def all_formats() -> list[Format]:
    return [format_named(model) for model in MODELS]


def format_in(sources: Sources) -> Format:
    if not sources.files.tokenizer_json:
        return next(each for each in all_formats() if each.is_among(sources.files.own))
    formats = {each.json_type: each for each in all_formats()}
    if (kind := model_type(sources.json)) not in formats:
        raise ValueError(
            f"{sources.json.source} holds a {shown(kind)} model, but only "
            f"{' or '.join(formats)} is supported"
        )
    return formats[kind]


def format_reading(library: str) -> Format | None:
    return next((each for each in all_formats() if library in each.libraries), None)
