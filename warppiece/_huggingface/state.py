"""All that a tokenizer holds. It never changes, so a call that has read it needs no lock."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

from warppiece._formats.description import Description
from warppiece._rows.encoder import Encoder

from . import pickling
from .calling.shortcut import Shortcut, find_shortcut
from .decoder import Decoder
from .lexicon import Lexicon


class State:
    def __init__(self, description: Description, backend: str, hash_seed: int) -> None:
        self.description = description
        self.encoders = {
            split: Encoder(description.sought(split), backend, hash_seed) for split in (False, True)
        }
        """By the value of `split_special_tokens`. Each builds its tables only if it is used."""
        self.encoder = self.encoders[description.split_special_tokens]
        self.lexicon = Lexicon(description)
        self.decoder = Decoder(description, self.lexicon)
        self._encoder_options = backend, operator.index(hash_seed)

    @cached_property
    def shortcut_for(self) -> Callable[..., Shortcut | None]:
        """`find_shortcut`, of a call's keywords."""
        find = partial(find_shortcut, self.description, self.encoders, self.lexicon)
        return lru_cache(maxsize=64, typed=True)(find)

    def changed(self, **fields: Any) -> "State":
        """A state with other `fields` in its description. It shares what they leave valid."""
        description = replace(self.description, **fields).with_tokens_sought()
        state = State(description, *self._encoder_options)
        if description.added_tokens == self.description.added_tokens:
            state.encoders, state.lexicon, state.decoder = self.encoders, self.lexicon, self.decoder
            state.encoder = self.encoders[description.split_special_tokens]
        return state

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> pickling.Packed:
        return pickling.pack(self.description, *self._encoder_options)

    def __setstate__(self, packed: pickling.Packed) -> None:
        State.__init__(self, *pickling.unpack(packed))
