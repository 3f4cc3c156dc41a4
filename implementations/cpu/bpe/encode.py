"""UTF-8 in, BPE ids out, on one thread and without the GIL. It leaves no row as rare.

The steps are the oracle's: raw added tokens, NFC, normalised added tokens, words, merges.
What makes it fast:

- Text is read where it lies. Only from the cut before a flaw in its NFC to the cut after it is it
  normalised into a copy (normalize.py).
- An automaton lists the ends of a batch of words, two ASCII characters at a step (split.py).
- The threads share a memo from the bytes of a word to its ids, and prefetch the entries of a whole
  batch. Only a word that is new, or too long for the memo, is merged (words.py).
- Those of a batch are merged side by side, so that their cache misses overlap (merges.py).
- A rank is found by perfect hashing, and the lack of one mostly by a single bit (ranks.py).
"""

from ...host.language import Bytes, inlined
from ...models.added import STARTS_NORMALIZED, STARTS_RAW
from ..common.added_tokens import Stretch, encode_round_tokens
from ..common.chunk import Chunk, cut_after
from ..common.output import Output, trace_spans
from ..common.team import Stop, Team, encode_chunks
from .normalize import cut_before, find_flaw, normalize
from .tables import Lookup, Scratch
from .words import encode_words


def encode(lookup: Lookup, scratch: Scratch, chunk: Chunk, output: Output, team: Team) -> Stop:
    return encode_chunks(_encode_stretch, lookup, scratch, chunk, output, team)


@inlined
def _encode_stretch(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    """Parts that are in NFC take turns with parts that may not be."""
    is_flawed, flaw = False, end
    while begin < end and count >= 0:
        if is_flawed:
            part_end = cut_after(lookup.cuts, data, flaw, end, end)
        else:
            flaw = find_flaw(lookup, data, begin, end) if lookup.nfc else end
            part_end = cut_before(lookup, data, begin, flaw) if flaw < end else end
        text = data, begin, part_end, is_flawed
        count = encode_round_tokens(_encode_raw, STARTS_RAW, lookup, scratch, text, output, count)
        begin, is_flawed = part_end, not is_flawed
    return count


@inlined
def _encode_raw(lookup: Lookup, scratch: Scratch, raw: Stretch, output: Output, count: int) -> int:
    """Text that holds no raw added token."""
    data, begin, end, is_flawed = text = raw
    if is_flawed:
        size = normalize(lookup, scratch, data, begin, end)
        if size < 0:
            return size
        text = scratch.normalized, 0, size, is_flawed
    after = encode_round_tokens(
        encode_words, STARTS_NORMALIZED, lookup, scratch, text, output, count
    )
    if is_flawed:
        trace_spans(output, count, after, data, scratch.sources)
    return after
