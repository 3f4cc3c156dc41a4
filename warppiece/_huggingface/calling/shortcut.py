"""A padded call on a short list of single texts, with all that its keywords decide worked out once.

It serves the `cpu` backend, and gives what the general path would.
"""

from collections.abc import Mapping
from typing import Any

from warppiece._formats.description import Description
from warppiece._rows.encoder import Encoder
from warppiece._rows.tensors import LISTS, Unstack, choose_destination
from warppiece._rows.windows import DO_NOT_PAD
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.short_batch import MOST_ROWS, ShortBatches
from warppiece.implementations.packing.layout import LENGTHS

from ..lexicon import Lexicon
from .encodings import LazyEncodings
from .options import Options, parse_options, tensor_kind
from .result import BatchEncoding


class Shortcut:
    def __init__(
        self,
        batches: ShortBatches,
        unstack: Unstack,
        options: Options,
        encoder: Encoder,
        lexicon: Lexicon,
    ) -> None:
        self._pad, self._unstack, self._names = batches.pad, unstack, options.fit.layout.outputs
        self._options, self._encoder, self._lexicon = options, encoder, lexicon
        self._most_rows = 1 if options.fit.padding == DO_NOT_PAD else MOST_ROWS
        self.model_limit = options.model_limit

    def call(self, texts: list[Any] | tuple[Any, ...]) -> BatchEncoding | None:
        """None leaves the texts to the general path."""
        if not 0 < len(texts) <= self._most_rows:
            return None
        rows = [*texts]  # the caller may change a list before asking for its words
        if (stack := self._pad(rows)) is None:
            return None
        outputs = zip(self._names, self._unstack(stack))  # noqa: B905, as a keyword is slow
        encodings = LazyEncodings((rows, self._options, self._encoder, self._lexicon), 1)
        result = BatchEncoding(outputs, encodings)
        result.backend = CpuBackend.name
        return result


def find_shortcut(
    description: Description,
    encoders: Mapping[bool, Encoder],
    lexicon: Lexicon,
    return_tensors: Any,
    device: Any,
    split_special_tokens: Any,
    *keywords: Any,
) -> Shortcut | None:
    """None if no call with these keywords can take one."""
    if split_special_tokens is None:
        split_special_tokens = description.split_special_tokens
    encoder, kind = encoders[bool(split_special_tokens)], tensor_kind(return_tensors)
    destination = choose_destination(kind, device, encoder.backend.on_device)
    options = parse_options(description, False, keywords)
    layout, unstack = options.fit.layout, destination.unstack
    if unstack is None or not options.is_plain or options.warning or LENGTHS in layout.outputs:
        return None
    if kind == LISTS and options.fit.padding == DO_NOT_PAD:  # `plain_lists` needs no packing
        return None
    batches = encoder.short_batches(layout, destination.is_on_host)
    return None if batches is None else Shortcut(batches, unstack, options, encoder, lexicon)
