"""For each normalised character, its id as a word by itself, such as punctuation or CJK."""

from collections.abc import Iterable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.cudf.hash_file import ID_BITS
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ..cuts import CODE_POINTS
from ..ids import RARE_ID
from .characters import RARE_CODE
from .hashed import HashedPieces


def build_alone_ids(vocabulary: Vocabulary, hashed: HashedPieces | None) -> NDArray[np.uint32]:
    ids = np.full(CODE_POINTS, vocabulary.unknown_id, np.uint32)
    if vocabulary.max_word_chars > 0:
        for character in _candidates(vocabulary, hashed):
            if (token := vocabulary.pieces.get(character)) is not None:
                ids[ord(character)] = token
    ids[RARE_CODE] = RARE_ID
    return ids


def _candidates(vocabulary: Vocabulary, hashed: HashedPieces | None) -> list[str]:
    if hashed is None:
        return [piece for piece in cast(Iterable[str], vocabulary.pieces) if len(piece) == 1]
    keys = hashed.slots >> ID_BITS  # one character's key is its code
    return list(map(chr, np.unique(keys[keys < CODE_POINTS]).tolist()))
