"""From the call's keywords to what they mean for one tokenizer."""

import operator
from functools import lru_cache
from typing import Any, NamedTuple

from warppiece._formats.description import CallDefaults, Description, Template
from warppiece._rows.tensors import LISTS
from warppiece._rows.windows import (
    DO_NOT_PAD,
    DO_NOT_TRUNCATE,
    LONGEST,
    LONGEST_FIRST,
    MAX_LENGTH,
    ONLY_FIRST,
    ONLY_SECOND,
    Fit,
)
from warppiece.implementations.packing import layout as names
from warppiece.implementations.packing.layout import NO_LIMIT, Allocate, Layout
from warppiece.implementations.ragged import NO_FRAME

_TENSOR_KINDS = ("pt", "np", "cp")


class Keywords(NamedTuple):
    """As the caller gave them."""

    add_special_tokens: Any
    padding: Any
    truncation: Any
    max_length: Any
    stride: Any
    pad_to_multiple_of: Any
    padding_side: Any
    return_token_type_ids: Any
    return_attention_mask: Any
    return_overflowing_tokens: Any
    return_special_tokens_mask: Any
    return_offsets_mapping: Any
    return_length: Any


class Options(NamedTuple):
    fit: Fit
    template: Template
    is_plain: bool
    """Whether `Engine.encode_padded` does all that is asked, given rows that are not split."""
    model_limit: int | None
    """The length past which a row deserves a notice, if nothing else bounds it."""
    warning: str | None


def parse_options(
    description: Description,
    pairs: bool,
    keywords: tuple[Any, ...],
    allocate: Allocate | None = None,
) -> Options:
    """`keywords` are in the order of `Keywords`. The answer is cached: most jobs ask only once."""
    try:
        return _parse(description.call_defaults, pairs, allocate, *keywords)
    except TypeError:  # an unhashable value, which the checks will name
        return _parse.__wrapped__(description.call_defaults, pairs, allocate, *keywords)


def tensor_kind(return_tensors: Any) -> str:
    if type(return_tensors) is str and return_tensors in _TENSOR_KINDS:
        return return_tensors
    return (
        LISTS
        if return_tensors is None
        else one_of("return_tensors", return_tensors, *_TENSOR_KINDS)
    )


def one_of(name: str, value: Any, *choices: str) -> str:
    """`value`, which may be a member of one of Hugging Face's enumerations."""
    value = getattr(value, "value", value)
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(map(repr, choices))}")
    return value


@lru_cache(maxsize=256, typed=True)
def _parse(
    defaults: CallDefaults, pairs: bool, allocate: Allocate | None, *keywords: Any
) -> Options:
    given = Keywords(*keywords)
    template, pad_id, padding_side = defaults.template, defaults.pad_id, defaults.padding_side
    model_max_length = defaults.model_max_length
    padding, truncation, max_length = _strategies(given, model_max_length)
    stride = _count("stride", given.stride)
    multiple = 1
    if given.pad_to_multiple_of is not None:
        multiple = _count("pad_to_multiple_of", given.pad_to_multiple_of) or 1
    if given.padding_side is not None:
        padding_side = one_of("padding_side", given.padding_side, "right", "left")
    if padding != DO_NOT_PAD and pad_id is None:
        raise ValueError("padding needs a pad token, and this tokenizer has none: set `pad_token`")

    if given.add_special_tokens is None:  # which elsewhere asks for the default, and is not False
        raise TypeError("add_special_tokens must be True or False, not None")
    framed = bool(given.add_special_tokens)
    keep = NO_LIMIT
    if truncation != DO_NOT_TRUNCATE:
        if padding != DO_NOT_PAD and max_length % multiple:
            raise ValueError(
                f"max_length={max_length} is not a multiple of pad_to_multiple_of={multiple}, "
                "so padding would undo the truncation"
            )
        keep = _room_for_text(max_length, stride, template, framed, pairs)
    layout = Layout(
        outputs=_outputs(given, defaults.model_input_names),
        width=max_length + -max_length % multiple if padding == MAX_LENGTH else None,
        keep=keep,
        keep_end=defaults.truncation_side == "left",
        frame=template.frame if framed else NO_FRAME,
        between=template.between if framed else (),
        second_type_id=template.second_type_id,
        opening=template.opening if framed else 0,
        pad_id=pad_id or 0,
        pad_left=padding_side == "left",
        multiple=multiple if padding == LONGEST else 1,
        allocate=allocate,
    )
    overflow = bool(given.return_overflowing_tokens)
    if truncation == DO_NOT_TRUNCATE:
        cannot_fail = padding != MAX_LENGTH
    else:
        cannot_fail = truncation != ONLY_SECOND and stride < keep
    has_max_length = truncation != DO_NOT_TRUNCATE or padding == MAX_LENGTH
    warning = None
    if given.padding is True and given.max_length is not None and not has_max_length:
        warning = (
            "max_length has no effect with padding=True and no truncation: pass truncation=True "
            "or padding='max_length'"
        )
    return Options(
        Fit(layout, padding, truncation, stride, overflow),
        template,
        is_plain=cannot_fail and not (pairs or overflow or given.return_offsets_mapping),
        model_limit=None if has_max_length or given.max_length is not None else model_max_length,
        warning=warning,
    )


def _strategies(given: Keywords, model_max_length: int | None) -> tuple[str, str, int]:
    """The padding, the truncation, and the length that they work to if they need one."""
    padding, truncation = given.padding, given.truncation
    if truncation is None:
        truncation = given.max_length is not None and padding is False
    if isinstance(padding, bool):
        padding = LONGEST if padding else DO_NOT_PAD
    if isinstance(truncation, bool):
        truncation = LONGEST_FIRST if truncation else DO_NOT_TRUNCATE
    padding = one_of("padding", padding, LONGEST, MAX_LENGTH, DO_NOT_PAD)
    truncation = one_of(
        "truncation", truncation, LONGEST_FIRST, ONLY_FIRST, ONLY_SECOND, DO_NOT_TRUNCATE
    )
    max_length = model_max_length if given.max_length is None else given.max_length
    if max_length is None:
        return DO_NOT_PAD if padding == MAX_LENGTH else padding, DO_NOT_TRUNCATE, 0
    return padding, truncation, _count("max_length", max_length)


def _room_for_text(
    max_length: int, stride: int, template: Template, framed: bool, pairs: bool
) -> int:
    # Hugging Face allows for a single text's frame here, even if it is not added.
    usual_room = max_length - template.frame.size
    if 0 <= usual_room < stride:
        raise ValueError(
            f"stride={stride} is more than the {usual_room} tokens of text that fit in "
            f"max_length={max_length}"
        )
    special = template.frame.size + pairs * len(template.between) if framed else 0
    if max_length < special:
        raise ValueError(f"max_length={max_length} leaves no room for {special} special tokens")
    return max_length - special


def _outputs(given: Keywords, input_names: tuple[str, ...]) -> tuple[str, ...]:
    types, mask = given.return_token_type_ids, given.return_attention_mask
    wanted = {
        names.IDS: True,
        names.TYPES: names.TYPES in input_names if types is None else types,
        names.MASK: names.MASK in input_names if mask is None else mask,
        names.SPECIAL: given.return_special_tokens_mask,
        names.OFFSETS: given.return_offsets_mapping,
        names.LENGTHS: given.return_length,
        names.SAMPLES: given.return_overflowing_tokens,
    }
    return tuple(name for name, is_wanted in wanted.items() if is_wanted)


def _count(name: str, value: Any) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if count < 0:
        raise ValueError(f"{name} must not be negative, but is {count}")
    return min(count, NO_LIMIT)
