"""All that is known of a tokenizer once its files are read."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self, TypeAlias, cast

from warppiece.implementations.ragged import NO_FRAME, Frame
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.model import Model

ChatTemplate: TypeAlias = str | dict[str, str] | None


@dataclass(frozen=True)
class Template:
    """Where special tokens go: `before A after` for a text, `before A between B after` for two."""

    frame: Frame = NO_FRAME
    between: tuple[int, ...] = ()
    second_type_id: int = 1
    """The token type of `B after`, and of the last `opening` of `between`. The rest have 0."""
    trim_offsets: bool = False
    """Whether offsets leave out the whitespace at the ends of a token."""
    opening: int = 0
    keeps_first_space: bool = False
    """Whether trimming spares a single space at the start of a text or of a window."""

    @classmethod
    def bert(cls, cls_id: int, sep_id: int) -> "Template":
        return cls(Frame((cls_id,), (sep_id,)), between=(sep_id,))

    @classmethod
    def roberta(cls, cls_id: int, sep_id: int, trim_offsets: bool = True) -> "Template":
        """It is MPNet's too."""
        return cls(Frame((cls_id,), (sep_id,)), (sep_id, sep_id), 0, trim_offsets)

    @classmethod
    def ends(cls, bos_id: int | None, eos_id: int | None) -> "Template":
        """Each text of a pair is framed as a single one is."""
        before, after = (() if id_ is None else (id_,) for id_ in (bos_id, eos_id))
        return cls(Frame(before, after), after + before, opening=len(before))

    def keeping_first_space(self, keeps: bool) -> "Template":
        return replace(self, keeps_first_space=keeps and self.trim_offsets)


@dataclass(frozen=True, eq=False)
class CallDefaults:
    """What a call's keywords are read against. It is a quick key, and holds no vocabulary."""

    template: Template
    pad_id: int | None
    model_max_length: int | None
    model_input_names: tuple[str, ...]
    padding_side: str
    truncation_side: str


@dataclass(frozen=True, kw_only=True)
class Description:
    """A vocabulary and the settings round it, under Hugging Face's names."""

    vocabulary: Model
    """What backends see. With `split_special_tokens`, its added tokens lack the special ones."""
    added_tokens: dict[AddedToken, int]
    special_tokens: dict[str, str]
    """The token in each role that is filled, such as `{"pad_token": "[PAD]"}`."""
    extra_special_tokens: tuple[str, ...]
    template: Template
    tokenizer_class: str
    """The Hugging Face class that behaves like this tokenizer."""
    model_max_length: int | None
    padding_side: str
    truncation_side: str
    model_input_names: tuple[str, ...]
    clean_up_tokenization_spaces: bool
    split_special_tokens: bool
    decoder: dict[str, Any] | None
    """As tokenizer.json spells it. With None, tokens are just joined by spaces."""
    name_or_path: str
    chat_template: ChatTemplate = None
    sanitize_control_tokens: bool = False
    add_bos_token: bool = False
    add_eos_token: bool = False
    """These two are as they were last asked for, which says nothing of a file's own template."""

    @property
    def pieces(self) -> dict[str, int]:
        return cast(dict[str, int], self.vocabulary.pieces)

    @property
    def largest_id(self) -> int:
        return max(chain(self.pieces.values(), self.added_tokens.values()), default=0)

    def id_in_role(self, role: str) -> int | None:
        if (content := self.special_tokens.get(role)) is None:
            return None
        added = (id_ for token, id_ in self.added_tokens.items() if token.content == content)
        return next(added, self.pieces.get(content))

    def template_of_ends(self) -> Template:
        """As in Hugging Face, an empty role adds nothing."""
        return Template.ends(
            self.id_in_role("bos_token") if self.add_bos_token else None,
            self.id_in_role("eos_token") if self.add_eos_token else None,
        )

    @cached_property
    def call_defaults(self) -> CallDefaults:
        return CallDefaults(
            self.template,
            self.id_in_role("pad_token"),
            self.model_max_length,
            self.model_input_names,
            self.padding_side,
            self.truncation_side,
        )

    def sought(self, split_special_tokens: bool) -> Model:
        """The vocabulary with the added tokens that are to be found in the text."""
        tokens = self.added_tokens.items()
        sought = {t: id_ for t, id_ in tokens if not (split_special_tokens and t.special)}
        return cast(Model, replace(cast(Any, self.vocabulary), added_tokens=sought))

    def with_tokens_sought(self) -> Self:
        return replace(self, vocabulary=self.sought(self.split_special_tokens))
