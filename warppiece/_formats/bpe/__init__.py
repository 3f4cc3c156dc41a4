"""Byte-level BPE's files: its part of tokenizer.json, vocab.json with merges.txt, and ranks."""

from ..interface import END_KEYS, Format
from . import decoding, families, merges, offsets, ranks, reading, writing

FORMAT = Format(
    json_type="BPE",
    file_names=merges.FILE_NAMES,
    keywords=(*END_KEYS, "add_prefix_space", "errors", "trim_offsets"),
    reader=reading.BpeReader,
    libraries={"tiktoken": ranks.TiktokenReader},
    family_of_type=families.family_of_type,
    family_to_save=writing.family_to_save,
    settings=writing.settings,
    sections=writing.sections,
    own_files=writing.own_files,
    to_plain=writing.to_plain,
    from_plain=writing.from_plain,
    fingerprint=writing.fingerprint,
    ignores_line_ends=lambda _: False,
    decode=decoding.decode,
    token_bytes=decoding.token_bytes,
    adjust_offsets=offsets.adjust_offsets,
    adjust_words=offsets.adjust_words,
)
