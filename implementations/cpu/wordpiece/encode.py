"""UTF-8 in, WordPiece ids out, on one thread and without the GIL.

What makes it fast:

- Text repeats its words. Each thread keeps a memo from the raw bytes of a word to its ids, one
  cache line an entry, so that most words are never decoded, normalised or sought (memo.py).
- A mispredicted branch costs as much as a recalled word. So words are found from bit masks of 64
  bytes, and a word of any length is hashed, compared and copied out by the same instructions.
- A cache miss costs more still. So words are listed a batch at a time, and their entries are all
  prefetched before the first is read (fragments.py).
- Only a word that is new, or too long for the memo, is read a character at a time (words.py).
"""

from ..common.chunk import Chunk, encode_chunk
from ..common.output import Output
from .fragments import encode_fragments
from .tables import Lookup, Scratch


def encode(
    lookup: Lookup, scratch: Scratch, chunk: Chunk, output: Output
) -> tuple[int, int, int, bool]:
    return encode_chunk(encode_fragments, lookup, scratch, chunk, output)
