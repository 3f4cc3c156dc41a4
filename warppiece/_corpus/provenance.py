"""The record that every output carries of what made it."""

import hashlib
import json
from dataclasses import asdict, astuple
from typing import Any

from warppiece._formats import format_of
from warppiece._formats.description import Description

from .reading.model import Reading
from .shaping import Shaper

FORMAT_VERSION = 1
METADATA_KEY = b"warppiece"

Record = dict[str, Any]


def make_record(
    description: Description, shaper: Shaper, reading: Reading, tokenizer_type: str | None
) -> Record:
    """The backend, the hash seed and the model's name are in no fingerprint: ids are the same."""
    vocabulary = description.vocabulary
    tokenizer = _digest(
        sorted(description.pieces.items()),
        sorted((astuple(token), id_) for token, id_ in vocabulary.added_tokens.items()),
        *format_of(vocabulary).fingerprint(vocabulary),
    )
    options = shaper.settings() | asdict(reading) | {"keep": list(reading.keep)}
    if reading.pair_column is None:  # only where they are used, so that older folders still resume
        del options["pair_column"]
    if tokenizer_type:
        options["tokenizer_type"] = tokenizer_type
    return {
        "format_version": FORMAT_VERSION,
        "fingerprint": _digest(FORMAT_VERSION, tokenizer, options),
        "tokenizer": {"name": description.name_or_path, "fingerprint": tokenizer},
        "options": options,
    }


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
