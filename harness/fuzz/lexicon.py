"""A vocabulary with the material for text that meets it, and added tokens for any model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from warppiece.reference.added_tokens import AddedToken

from .case import Spec


class Added(StrEnum):
    NONE = "none"
    SPECIAL = "special"
    PLAIN = "plain"
    ANY = "with any options"


@dataclass(frozen=True)
class Lexicon:
    """A vocabulary with what it was made from."""

    spec: Spec
    labels: frozenset[str]
    alphabet: tuple[str, ...]
    """Characters as they are before normalising."""
    words: tuple[str, ...]
    """Pieces without their prefix."""
    impostors: tuple[str, ...]
    """Words that collide with pieces."""


def added_tokens(rng: Random, added: Added, alphabet: list[str]) -> tuple[AddedToken, ...]:
    if added is Added.NONE:
        return ()
    tokens = [AddedToken(name, special=True) for name in ("[MASK]", "[CLS]", "[UNK]")]
    for _ in range(0 if added is Added.SPECIAL else rng.randint(1, 6)):
        source = [*alphabet, " "] if added is Added.ANY else alphabet
        content = "".join(rng.choices(source, k=rng.choice([1, 2, 2, 3, 3, 4, 20, 100])))
        if rng.random() < 0.3:  # overlap another
            content = rng.choice(tokens).content[rng.randint(0, 2) :] + content[:2]
        if added is Added.PLAIN:
            content = "".join(content[:30].split())
        single_word, lstrip, rstrip, special = (rng.random() < 0.3 for _ in range(4))
        single_word &= added is Added.ANY
        normalized = rng.random() < 0.6
        flags = {"single_word": single_word, "lstrip": lstrip, "rstrip": rstrip, "special": special}
        tokens.append(AddedToken(content, normalized=normalized, **flags))
    return tuple({token.content: token for token in tokens if token.content}.values())


def answerable_tokens(
    tokens: Sequence[AddedToken], normalize: Callable[[str], str]
) -> tuple[AddedToken, ...]:
    """Without those on which `tokenizers` panics or varies: see `AddedTokenFinder`."""
    any_rstrip = any(token.rstrip for token in tokens)
    kept: dict[tuple[bool, str], AddedToken] = {}
    for token in tokens:
        pattern = normalize(token.content) if token.normalized else token.content
        if pattern and not (token.lstrip and any_rstrip and pattern.isspace()):
            kept.setdefault((token.normalized, pattern), token)
    return tuple(kept.values())
