"""UTF-8 in, WordPiece ids out, on one thread and without the GIL. It leaves no row as rare.

The steps are the oracle's: raw added tokens, normalising, normalised added tokens, words, pieces.
What makes it fast:

- Text repeats its words. All threads share a memo from the bytes of a word to its ids, one cache
  line an entry, so that most words are never decoded, normalised or sought (memo.py).
- A mispredicted branch costs as much as a recalled word. So words are found from bit masks of 64
  bytes, and a word of any length is hashed, compared and copied out by the same instructions.
- A cache miss costs more still. So words are listed a batch at a time, and their entries are all
  prefetched before the first is read (fragments.py).

The memo stands before all the steps. If added tokens hold spaces, there is no cut at a space, and
so it stands before the last two.
"""

from ...host.language import Bytes, compiled, inlined
from ...models.added import STARTS_NORMALIZED, STARTS_RAW
from ..common.added_tokens import Stretch, encode_round_tokens
from ..common.chunk import Chunk, cut_after
from ..common.output import Output, trace_spans, wants_spans
from ..common.team import Stop, Team, encode_chunks
from .fragments import encode_fragments
from .normalize import normalize
from .tables import Lookup, Scratch
from .words import encode_words

PART_BYTES = 512
"""Text is normalised in parts of about this size, so that the copy stays small."""


def encode(lookup: Lookup, scratch: Scratch, chunk: Chunk, output: Output, team: Team) -> Stop:
    return encode_chunks(_encode_stretch, lookup, scratch, chunk, output, team)


@inlined
def _encode_stretch(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    if lookup.tokens_hold_spaces or wants_spans(output):  # the memo holds no spans
        return _encode_text(lookup, scratch, data, begin, end, output, count)
    return encode_fragments(_encode_text, lookup, scratch, data, begin, end, output, count)


@compiled
def _encode_text(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    while begin < end and count >= 0:
        part_end = end
        if begin + PART_BYTES < end and not output.explains:
            part_end = cut_after(lookup.cuts, data, begin + PART_BYTES, end, end)
        text = data, begin, part_end, False
        count = encode_round_tokens(_encode_raw, STARTS_RAW, lookup, scratch, text, output, count)
        begin = part_end
    return count


@inlined
def _encode_raw(lookup: Lookup, scratch: Scratch, raw: Stretch, output: Output, count: int) -> int:
    """Text that holds no raw added token."""
    data, begin, end, _ = raw
    size = normalize(lookup, scratch, data, begin, end, wants_spans(output))
    if size < 0:
        return size
    text = scratch.normalized, 0, size, False
    after = encode_round_tokens(
        _encode_normalized, STARTS_NORMALIZED, lookup, scratch, text, output, count
    )
    trace_spans(output, count, after, data, scratch.sources)
    return after


@inlined
def _encode_normalized(
    lookup: Lookup, scratch: Scratch, text: Stretch, output: Output, count: int
) -> int:
    """Text that holds no added token."""
    data, begin, end, _ = text
    if lookup.tokens_hold_spaces and not wants_spans(output):
        return encode_fragments(encode_words, lookup, scratch, data, begin, end, output, count)
    return encode_words(lookup, scratch, data, begin, end, output, count)
