"""Makes Hugging Face's call or cuDF's on any backend, from the point where it has a `Text`."""

import numpy as np

from warppiece._call.batch import read_batch
from warppiece._call.job import Job
from warppiece._call.options import Keywords, parse_options
from warppiece._cudf.windows import WindowJob
from warppiece._loading.description import Description, Template
from warppiece.harness.fuzz.case import FRAME, Call, Output, Truncation
from warppiece.implementations.arrays import Array
from warppiece.implementations.interface import Backend
from warppiece.implementations.packing.layout import IDS, MASK, METADATA, SEQUENCES, WORDS, Layout
from warppiece.implementations.text import Text, ready_text
from warppiece.reference.vocabulary import AddedToken, Vocabulary

BOUNDS = "row bounds"
"""Beside outputs that are flat, because their rows differ in width."""

_PAD, _PAD_ID = "[PAD]", 70_003


def pack(backend: Backend, text: Text, call: Call) -> dict[str, Array]:
    """The outputs by name, where the backend made them."""
    if call.output is Output.CUDF:
        packed = _cudf_job(text, call).run(backend)
    else:
        packed = _hugging_face_job(backend, text, call).run(backend, rectangular=call.tensors)
    return packed.arrays() | ({} if packed.bounds is None else {BOUNDS: packed.bounds})


def _cudf_job(text: Text, call: Call) -> WindowJob:
    truncates = call.truncation is not Truncation.NONE
    frame = FRAME if call.special_tokens and truncates else None
    framing = 2 if frame else 0
    length = max(call.max_length, framing, 1)
    dtype = np.int32 if call.tensors else np.uint32
    layout = Layout((IDS, MASK, METADATA), length, length - framing, frame=frame, dtype=dtype)
    return WindowJob(text, layout, None if truncates else max(length - call.stride, 0))


def _hugging_face_job(backend: Backend, text: Text, call: Call) -> Job:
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
        outputs = (*options.layout.outputs, SEQUENCES, WORDS)
        options = options._replace(layout=options.layout._replace(outputs=outputs))
    first, second = _halves(text) if call.pairs else (text, None)
    return Job(read_batch(first, second, False, backend.on_device), options)


def _halves(text: Text) -> tuple[Text, Text]:
    """The middle row of an odd number is in both."""
    data, offsets, rows = text.data, text.offsets, len(text)
    return ready_text(data, offsets[: rows - rows // 2 + 1]), ready_text(data, offsets[rows // 2 :])


def _description(vocabulary: Vocabulary, call: Call) -> Description:
    return Description(
        vocabulary=vocabulary,
        added_tokens={AddedToken(_PAD): _PAD_ID},
        special_tokens={"pad_token": _PAD},
        extra_special_tokens=(),
        template=Template.mpnet(*FRAME) if call.mpnet else Template.bert(*FRAME),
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
