"""cuDF's `hash_vocab`: from a vocab.txt to a hash file."""

import io
import itertools
from pathlib import Path

from warppiece._files import PathLike, read_text
from warppiece._formats.wordpiece.hash_file import is_hash_file
from warppiece._staging import atomic_writer
from warppiece.reference.cudf.hash_builder import (
    CUDF_SEED,
    MissingTokenError,
    TokenError,
    build_hash_file,
)
from warppiece.reference.cudf.hash_file import ID_BITS


def hash_vocab(
    vocab_path: PathLike,
    output_path: PathLike,
    unk_tok: str = "[UNK]",
    first_token: str = "[CLS]",
    sep_token: str = "[SEP]",
    seed: int = CUDF_SEED,
    generator: str = "current",
) -> None:
    """Write the cuDF hash file of a vocabulary that has one token a line.

    With the default seed it is the file that cuDF wrote: from release 24.12 on if `generator` is
    "current", and before that if "legacy". A vocabulary on which cuDF would search for many
    minutes gets another file, just as valid. On any error `output_path` is left as it was.
    """
    tokens = _read_tokens(vocab_path)
    if Path(output_path).is_file() and Path(output_path).samefile(vocab_path):
        raise ValueError(f"{output_path} is the vocabulary itself; choose another output file")
    try:
        hash_file = build_hash_file(
            tokens, unk_tok, first_token, sep_token, seed=seed, generator=generator
        )
    except MissingTokenError as error:
        raise MissingTokenError(
            f"{vocab_path}: {error}; expected a vocab.txt with one token a line"
        ) from None
    except TokenError as error:
        lines = " and ".join(f"line {token_id + 1}" for token_id in sorted(error.ids))
        raise ValueError(
            f"{vocab_path}, {lines}: {error}; the tokenizers take the vocab.txt itself, "
            "with no such limit"
        ) from None
    with atomic_writer(output_path) as output:
        output.write(hash_file.to_text().encode("ascii"))


def _read_tokens(path: PathLike) -> dict[str, int]:
    """By cuDF's rules: lines are stripped, a blank one is a token, a repeat takes its last id."""
    text = read_text(path)
    if is_hash_file(text):
        raise ValueError(f"{path} is a cuDF hash file already; expected a vocab.txt")
    tokens = {}
    # Not `splitlines`, which also breaks at U+2028 and others that vocabularies hold as tokens.
    lines = io.StringIO(text, newline=None)
    # One line past the limit is enough for the builder to refuse the file.
    for token_id, line in enumerate(itertools.islice(lines, 2**ID_BITS + 1)):
        if "\0" in line:
            raise ValueError(
                f"{path}, line {token_id + 1}: a NUL byte; the file is damaged or is not UTF-8 text"
            )
        tokens[line.strip()] = token_id
    if not any(tokens):
        raise ValueError(f"{path} is empty; expected a vocab.txt with one token a line")
    return tokens
