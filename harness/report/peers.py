"""Who the other tokenizers are."""

from collections.abc import Sequence

from ..timing.contenders import PEER, TOKENIZERS_1
from . import baseline
from .document import Block, Bullets
from .results import CORPORA, Results

_PEERS = {
    "tokenizers": "is Hugging Face's library in Rust. It defines the right ids.",
    TOKENIZERS_1: "is version 1 of that library.",
    "transformers": "is the Python layer over it that most programs call, as BertTokenizerFast.",
    "datasets": "is Hugging Face's library for corpora, which maps tokenizers over the rows.",
    "nanotoken": "is a WordPiece library in Rust for the CPU, which remembers words.",
    "tiktoken": "is OpenAI's BPE library, and defines the right ids of its own encodings.",
    "gigatoken": "is a BPE library for the CPU that is built for very large files.",
    "fastokens": "is a BPE library for the CPU that reads Hugging Face's and tiktoken's files.",
    "tokie": "is a library in Rust for the CPU that stands in for Hugging Face's.",
}
_CUDF = (
    f"{baseline.NAME} is NVIDIA's dataframe library, and the only other GPU tokenizer here. Its "
    "figures were measured separately."
)


def introductions(everywhere: Sequence[Results]) -> list[Block]:
    """Of those that have a figure on any machine."""
    ran = {row.contender for each in everywhere for row in each.rows() if row.kind == PEER}
    found = [f"{name} {what}" for name, what in _PEERS.items() if name in ran]
    if any(each.rows("device_text") and each.cudf_speed(CORPORA[0]) for each in everywhere):
        found.insert(0, _CUDF)
    return [Bullets(found)] if found else []
