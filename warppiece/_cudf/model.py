"""Loading the `hash_file` argument, which is a cuDF hash file or a vocab.txt."""

import os
import time
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from string import ascii_lowercase, ascii_uppercase

from warppiece._files import PathLike, read_text
from warppiece._formats.wordpiece.hash_file import is_hash_file, parse_hash_file
from warppiece._formats.wordpiece.vocab_txt import is_cased, parse_vocab_txt
from warppiece._rows.encoder import Encoder
from warppiece.implementations.registry import AUTO, choose_backend
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.cudf.hash_file import HashFile
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Pieces, Vocabulary

CACHED_MODELS = 8

_SPECIAL_NAMES = ("[BOS]", "[EOS]", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]")
_TIMESTAMP_TICK = 0.02


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    frame: tuple[int, int] | None
    """The ids of [CLS] and [SEP]. None for a vocab.txt that lacks either."""
    is_cased: bool = False


def load_model(path: PathLike, lowercase: bool, backend: str) -> Model:
    _check_path(path)
    if backend != AUTO:
        choose_backend(backend)  # so that one which cannot run fails now, not at the first call
    pieces = _read_pieces(path)
    frame = None
    if isinstance(pieces, HashFile):
        unknown_id, frame = pieces.unknown_id, (pieces.first_id, pieces.separator_id)
    else:
        unknown_id = pieces["[UNK]"]
        if "[CLS]" in pieces and "[SEP]" in pieces:
            frame = (pieces["[CLS]"], pieces["[SEP]"])
    rules = TextRules(strip_accents=lowercase, lowercase=lowercase)
    vocabulary = Vocabulary(pieces, unknown_id, rules, _special_tokens(pieces, lowercase))
    return Model(Encoder(vocabulary, backend, hash_seed=0), frame, _is_cased(pieces))


def cached_model(path: PathLike, lowercase: bool, backend: str) -> Model:
    """`load_model`, remembered for as long as the file stays the same."""
    _check_path(path)
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the system call)
    except OSError as error:
        raise RuntimeError(f"cannot read {path}: {error.strerror}") from error
    version = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _load_version(os.fspath(path), version, lowercase, backend)


@lru_cache(maxsize=CACHED_MODELS)
def _load_version(path: str, version: tuple[int, ...], lowercase: bool, backend: str) -> Model:
    # Timestamps move in ticks. After this one, no write can leave the version as it is.
    if abs(time.time() - version[-1] / 1e9) < _TIMESTAMP_TICK:
        time.sleep(_TIMESTAMP_TICK)
    return load_model(path, lowercase, backend)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"hash_file must be a str or a path, not {type(path).__name__}")


def _read_pieces(path: PathLike) -> HashFile | dict[str, int]:
    """A vocabulary is known by its [UNK] line, so a damaged hash file never passes for one."""
    try:
        text = read_text(path)
    except OSError as error:
        raise RuntimeError(str(error)) from error
    if is_hash_file(text):
        return parse_hash_file(text, str(path))
    if "[UNK]" in text:
        pieces = parse_vocab_txt(text, path)
        if "[UNK]" in pieces:
            return pieces
    try:
        return parse_hash_file(text, str(path))
    except (RuntimeError, ValueError) as error:
        is_json = text.lstrip().startswith("{")
        hint = "; a tokenizer.json is for warppiece.Tokenizer.from_pretrained" if is_json else ""
        raise type(error)(f"{error}; nor is it a vocab.txt, as no line is [UNK]{hint}") from None


def _is_cased(pieces: HashFile | dict[str, int]) -> bool:
    if not isinstance(pieces, HashFile):
        return is_cased(pieces)
    # A hash file cannot list its pieces, so it is asked for short ones, such as "It".
    pairs = map("".join, product(ascii_uppercase, ascii_lowercase))
    return sum(pieces.get(pair) is not None for pair in pairs) > 100


def _special_tokens(pieces: Pieces, lowercase: bool) -> dict[AddedToken, int]:
    """Seeking them in the lower-cased text is what finds them in any letter case."""
    return {
        AddedToken(name, normalized=lowercase, special=True): token_id
        for name in _SPECIAL_NAMES
        if (token_id := pieces.get(name)) is not None
    }
