"""A tokenizer as a few bytes that depend on nothing but what it is.

`datasets` keys its cache on them. Pickle's own bytes would not do: they show which equal strings
happen to be one object. Tables are left out, and are built again on first use.
"""

import json
from dataclasses import asdict, fields
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from warppiece._formats import format_named, format_of
from warppiece._formats.description import Description, Template
from warppiece.implementations.ragged import Frame
from warppiece.reference.added_tokens import AddedToken

VERSION = 2
Packed: TypeAlias = tuple[int, bytes]


def pack(description: Description, backend: str, hash_seed: int) -> Packed:
    import bz2  # on BERT's vocabularies, 15 to 25% smaller than zlib

    vocabulary, pieces = description.vocabulary, description.pieces
    plain = _shallow(description) | {
        "added_tokens": [(asdict(token), id_) for token, id_ in description.added_tokens.items()],
        "template": asdict(description.template),
        "vocabulary": {"model": vocabulary.model, "pieces": list(pieces)}
        | format_of(vocabulary).to_plain(vocabulary),
    }
    # Ids nearly always count up, so the steps between them compress to nothing.
    steps = [after - before for before, after in pairwise([0, *pieces.values()])]
    text = json.dumps([plain, steps, backend, hash_seed], ensure_ascii=False, separators=(",", ":"))
    return VERSION, bz2.compress(text.encode(errors="surrogatepass"))


def unpack(packed: Packed) -> tuple[Description, str, int]:
    import bz2

    if packed[0] not in range(1, VERSION + 1):
        raise ValueError(
            f"this tokenizer was pickled in format {packed[0]}, but this warppiece reads up to "
            f"format {VERSION}: move tokenizers between releases with save_pretrained"
        )
    plain, steps, backend, hash_seed = json.loads(bz2.decompress(packed[1]))
    vocabulary, template = plain["vocabulary"], plain["template"]
    if packed[0] == 1:  # always WordPiece, with a frame of two ids or none
        vocabulary["model"] = "wordpiece"
        template["frame"] = [[id_] for id_ in template["frame"] or ()]
    pieces = dict(zip(vocabulary.pop("pieces"), accumulate(steps), strict=True))
    plain["vocabulary"] = format_named(vocabulary.pop("model")).from_plain(pieces, vocabulary)
    template["frame"] = Frame(*map(tuple, template["frame"]))
    plain["template"] = Template(**_with_tuples(template))
    plain["added_tokens"] = {AddedToken(**token): id_ for token, id_ in plain["added_tokens"]}
    return Description(**_with_tuples(plain)).with_tokens_sought(), backend, hash_seed


def _shallow(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in values.items()}
