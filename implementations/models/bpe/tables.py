"""All the tables of one vocabulary."""

from typing import Any

from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ..cuts import Cuts, build_cuts
from ..tables import Tables, Upload


class BpeTables(Tables):
    vocabulary: BpeVocabulary

    every_row_is_rare = False

    @property
    def cuts(self) -> Cuts:
        return build_cuts([])

    @property
    def highest_id(self) -> int:
        return max(0, *self.vocabulary.pieces.values(), *self.vocabulary.added_tokens.values())

    def on_device(self, upload: Upload) -> tuple[Any, ...]:
        return ()


TABLES = BpeTables
