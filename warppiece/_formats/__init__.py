"""Each model's files. A model has a folder here whose `FORMAT` is a `Format`."""

from functools import cache
from importlib import import_module

from warppiece.implementations.models import MODELS
from warppiece.reference.model import Model

from .fields import Fields, shown
from .interface import Format
from .tokenizer_json import model_type


@cache
def format_named(model: str) -> Format:
    found: Format = import_module(f".{model}", __name__).FORMAT
    return found


def format_of(vocabulary: Model) -> Format:
    return format_named(vocabulary.model)


def format_in(tokenizer_json: Fields) -> Format:
    formats = {each.json_type: each for each in map(format_named, MODELS)}
    if (kind := model_type(tokenizer_json)) not in formats:
        raise ValueError(
            f"{tokenizer_json.source} holds a {shown(kind)} model, but only "
            f"{' or '.join(formats)} is supported"
        )
    return formats[kind]
