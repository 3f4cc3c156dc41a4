"""Everything that decides which ids a text gets."""

from dataclasses import dataclass, field
from typing import Protocol


class Pieces(Protocol):
    """The id of each word piece: a `dict[str, int]`, or a cuDF `HashFile`."""

    def get(self, piece: str, /) -> int | None: ...


@dataclass(frozen=True)
class TextRules:
    """The four switches of BERT's normaliser. The defaults are bert-base-uncased's."""

    clean_text: bool = True
    tokenize_chinese_chars: bool = True
    strip_accents: bool = True
    lowercase: bool = True


@dataclass(frozen=True, init=False)
class AddedToken:
    """A string that is cut out of the text as one token, with Hugging Face's arguments.

    It is sought in the normalised text if `normalized`, which is the default unless `special`.
    """

    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool

    def __init__(
        self,
        content: str,
        *,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        vars(self).update(
            content=content,
            single_word=single_word,
            lstrip=lstrip,
            rstrip=rstrip,
            normalized=not special if normalized is None else normalized,
            special=special,
            _normalized_given=normalized is not None,
        )

    def __str__(self) -> str:
        return self.content


@dataclass(frozen=True)
class Vocabulary:
    """Word pieces, added tokens and the rules that lead from text to them."""

    pieces: Pieces = field(repr=False)
    unknown_id: int
    rules: TextRules = TextRules()
    added_tokens: dict[AddedToken, int] = field(default_factory=dict)
    continuation_prefix: str = "##"
    max_word_chars: int = 100
