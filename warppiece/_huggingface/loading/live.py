"""Reading a transformers tokenizer as it is now, whatever the files were that it came from."""

import inspect
import json
import sys
from typing import Any

from warppiece._formats import format_of
from warppiece._formats.description import Description
from warppiece._formats.fields import Fields, shown
from warppiece._formats.interface import END_KEYS

from ..lexicon import Lexicon
from .precedence import load_live

_SETTINGS = (
    "chat_template",
    "clean_up_tokenization_spaces",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "split_special_tokens",
    "truncation_side",
)
_UNSUPPORTED_SETTINGS = ("pad_token_type_id", "response_template", "sanitize_control_tokens")
_FORCED_CLEAN_UP = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
_MAY_BE_OVERRIDDEN = ("__init__", "__repr__", "save_vocabulary")
_HOOKS = ("_switch_to_input_mode",)  # which the call runs if a subclass has them


def read_live(theirs: Any) -> Description:
    """It is only read, and refused unless we would give the same results."""
    source = f"this {type(theirs).__name__}"
    _check_class(theirs, source)
    description = load_live(
        _tokenizer_json(theirs, source),
        Fields({key: getattr(theirs, key) for key in _SETTINGS}, source),
        type(theirs).__name__,
        name_or_path=str(theirs.name_or_path),
        special_tokens=dict(theirs.special_tokens_map),
        extra_special_tokens=tuple(theirs.extra_special_tokens),
        **{key: bool(getattr(theirs, key)) for key in END_KEYS},
    )
    _check_settings(theirs, description, source)
    _check_tokens(theirs, description, source)
    return description


def _check_class(theirs: Any, source: str) -> None:
    transformers = sys.modules.get("transformers")  # it is loaded, if it made this
    if transformers is None or not isinstance(theirs, transformers.PreTrainedTokenizerBase):
        raise TypeError(
            "from_transformers() takes a tokenizer of transformers, such as AutoTokenizer gives, "
            f"not {type(theirs).__name__}: for a name or a folder, use from_pretrained"
        )
    if (base := getattr(transformers, "TokenizersBackend", None)) is None:
        raise ImportError("from_transformers() needs transformers 5: upgrade it")
    if not isinstance(theirs, base):
        raise ValueError(
            f"{source} is a slow tokenizer, but only those that run on `tokenizers` are supported"
        )
    if own := _overridden(theirs, base):
        raise ValueError(
            f"{source} has its own {', '.join(own[:3])}, which warppiece would not run, so it is "
            "not supported"
        )


def _overridden(theirs: Any, base: type) -> list[str]:
    """The methods and properties of `base` that a subclass, or the object itself, has replaced."""
    usual = {name: inspect.getattr_static(base, name) for name in dir(base)}
    code = {n: v for n, v in usual.items() if inspect.isfunction(v) or isinstance(v, property)}
    return [
        name
        for name in (*code, *_HOOKS)
        if name not in _MAY_BE_OVERRIDDEN
        and inspect.getattr_static(theirs, name, None) is not code.get(name)
    ]


def _tokenizer_json(theirs: Any, source: str) -> Fields:
    try:
        text = theirs.backend_tokenizer.to_str()
    except Exception as error:  # `tokenizers` raises nothing narrower
        raise ValueError(f"{source} has a step that cannot be read: {error}") from error
    # Those two are only what the last call asked for.
    return Fields(json.loads(text) | {"padding": None, "truncation": None}, source)


def _check_settings(theirs: Any, description: Description, source: str) -> None:
    model = format_of(description.vocabulary)
    for key in (*_UNSUPPORTED_SETTINGS, *(() if model.clean_up_rules else [_FORCED_CLEAN_UP])):
        if getattr(theirs, key, None):
            raise ValueError(f"{source} has {key} set, which is not supported")
    try:
        model.decode([], description.decoder, False)
    except ValueError as error:
        raise ValueError(f"{source} cannot be decoded with: its {error}") from None


def _check_tokens(theirs: Any, description: Description, source: str) -> None:
    if len(description.pieces) != theirs.vocab_size:  # `to_str` keeps one piece for each id
        raise ValueError(f"{source} has pieces that share an id, which is not supported")
    if theirs.pad_token is not None and description.id_in_role("pad_token") is None:
        raise ValueError(
            f"{source} has the pad_token '{shown(theirs.pad_token)}', which is not in its "
            "vocabulary: add it with add_special_tokens, or name a token that is"
        )
    names = Lexicon(description).names
    for token, id_ in description.added_tokens.items():
        if theirs.backend_tokenizer.id_to_token(id_) != names[id_]:
            raise ValueError(
                f"{source} seeks the added token '{shown(token.content)}' as an earlier normalizer "
                "spelled it: assign the normalizer again, and do not change it in place"
            )
