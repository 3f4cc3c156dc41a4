"""Makes Hugging Face's call or cuDF's on any backend, from the point where it has a `Text`."""

import numpy as np

from warppiece._cudf.windows import encode_and_pack as encode_cudf_windows
from warppiece._formats.description import Description, Template
from warppiece._huggingface.calling.batch import read_batch
from warppiece._huggingface.calling.options import Keywords, parse_options
from warppiece._huggingface.calling.steps import encode_and_pack
from warppiece.implementations.arrays import Array
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import (
    IDS,
    MASK,
    METADATA,
    SEQUENCES,
    WORDS,
    Layout,
    Packed,
)
from warppiece.implementations.ragged import NO_FRAME
from warppiece.implementations.text import Text, ready_text
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.model import Model

from .case import Call, Output, Truncation

BOUNDS = "row bounds"
"""Beside outputs that are flat, because their rows differ in width."""

_PAD, _PAD_ID = "[PAD]", 71_000


def pack(backend: Engine, text: Text, call: Call) -> dict[str, Array]:
    """The outputs by name, where the backend made them."""
    if call.output is Output.CUDF:
        packed = _as_cudf(backend, text, call)
    else:
        packed = _as_hugging_face(backend, text, call)
    return packed.arrays() | ({} if packed.bounds is None else {BOUNDS: packed.bounds})


def _as_cudf(backend: Engine, text: Text, call: Call) -> Packed:
    truncates = call.truncation is not Truncation.NONE
    frame = call.frame if call.special_tokens and truncates else NO_FRAME
    framing = frame.size
    length = max(call.max_length, framing, 1)
    dtype = np.int32 if call.tensors else np.uint32
    layout = Layout((IDS, MASK, METADATA), length, length - framing, frame=frame, dtype=dtype)
    return encode_cudf_windows(
        backend, text, layout, None if truncates else max(length - call.stride, 0)
    )


def _as_hugging_face(backend: Engine, text: Text, call: Call) -> Packed:
    keywords = Keywords(
        add_special_tokens=call.special_tokens,
        padding=call.padding,
        truncation=call.truncation,
        max_length=call.max_length,
        stride=call.stride,
        pad_to_multiple_of=call.pad_to_multiple_of,
        padding_side=None,
        return_token_type_ids=call.masks,
        return_attention_mask=call.masks,
        return_overflowing_tokens=call.overflow,
        return_special_tokens_mask=call.masks,
        return_offsets_mapping=call.offsets,
        return_length=call.lengths,
    )
    options = parse_options(_description(backend.tables.vocabulary, call), call.pairs, keywords)
    if call.offsets:  # with what `word_ids()` and `sequence_ids()` would run the call again for
        layout = options.fit.layout
        layout = layout._replace(outputs=(*layout.outputs, SEQUENCES, WORDS))
        options = options._replace(fit=options.fit._replace(layout=layout))
    first, second = _halves(text) if call.pairs else (text, None)
    batch = read_batch(first, second, False, backend.on_device)
    return encode_and_pack(backend, batch, options, rectangular=call.tensors)


def _halves(text: Text) -> tuple[Text, Text]:
    """The middle row of an odd number is in both."""
    data, offsets, rows = text.data, text.offsets, len(text)
    return ready_text(data, offsets[: rows - rows // 2 + 1]), ready_text(data, offsets[rows // 2 :])


def _description(vocabulary: Model, call: Call) -> Description:
    return Description(
        vocabulary=vocabulary,
        added_tokens={AddedToken(_PAD): _PAD_ID},
        special_tokens={"pad_token": _PAD},
        extra_special_tokens=(),
        template=_template(call),
        tokenizer_class="",
        model_max_length=None,
        padding_side="left" if call.pad_left else "right",
        truncation_side="left" if call.truncate_left else "right",
        model_input_names=(),
        clean_up_tokenization_spaces=False,
        split_special_tokens=False,
        decoder=None,
        name_or_path="",
    )


def _template(call: Call) -> Template:
    """With BERT's frame, BERT's or MPNet's. With another, each text of a pair has it whole."""
    before, after = frame = call.frame
    if call.mpnet:
        return Template(frame, after * 2, second_type_id=0, trim_offsets=True)
    if len(before) == len(after) == 1:
        return Template(frame, after)
    return Template(frame, after + before, opening=len(before))
