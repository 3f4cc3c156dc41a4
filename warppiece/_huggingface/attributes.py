"""A tokenizer's attributes, under Hugging Face's names. Setting one swaps its whole `State`."""

import os
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Generic, TypeVar

from warppiece._formats import format_of
from warppiece._formats.fields import Fields

from .adding import in_role_order, read_tokens
from .calling.conversion import as_lists
from .chat import checked_template
from .decoding import checked_ids
from .loading.precedence import NO_LIMIT
from .state import State

Value = TypeVar("Value")

UNLIMITED = int(1e30)
"""Hugging Face's `model_max_length` where there is none."""

changing = threading.RLock()
"""Held from reading a state to storing the next one, so that no thread's change is lost."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=changing.acquire, after_in_parent=changing.release, after_in_child=changing.release
    )


def token_id(state: State, token: str) -> int | None:
    """A token's id, or else that of the `unk_token`."""
    if not isinstance(token, str):
        raise TypeError(f"a token must be a str, not {token!r}")
    found = state.lexicon.id_of(token)
    unknown = state.description.special_tokens.get("unk_token")
    return state.lexicon.id_of(unknown) if found is None and unknown is not None else found


@dataclass
class _Setting(Generic[Value]):
    """The field of the description that has the attribute's name."""

    check: Callable[[str, Any], Any]
    show: Callable[[Any], Value]

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tokenizer: "Attributes | None", owner: type) -> Value:
        if tokenizer is None:
            return self  # type: ignore[return-value]
        return self.show(getattr(tokenizer._state.description, self.name))

    def __set__(self, tokenizer: "Attributes", value: Any) -> None:
        tokenizer._change(**{self.name: self.check(self.name, value)})


class _EndSetting(_Setting[bool]):
    """As in Hugging Face, setting one replaces the whole template."""

    def __set__(self, tokenizer: "Attributes", value: Any) -> None:
        asked = {self.name: self.check(self.name, value)}
        with changing:
            template = replace(tokenizer._state.description, **asked).template_of_ends()
            tokenizer._change(template=template, **asked)


def _side(name: str, value: Any) -> str:
    if value not in ("left", "right"):
        raise ValueError(f"{name} must be 'left' or 'right', not {value!r}")
    return str(value)


def _length(name: str, value: Any) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise ValueError(f"{name} must be a number of tokens, not {value!r}")
    return None if float(value) > NO_LIMIT else int(float(value))


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _strings(name: str, values: Any) -> tuple[str, ...]:
    if not isinstance(values, list | tuple):
        raise TypeError(f"{name} must be a list, not {values!r}")
    return tuple(token.content for token in read_tokens(values, False, name))


def _input_names(name: str, values: Any) -> tuple[str, ...]:
    if not (names := _strings(name, values)):
        raise ValueError(f"{name} must not be empty")
    return names


class _FixedList(list[str]):
    """A list made anew at each reading, to which a change would be lost without a word."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("this list is a copy: assign a new list to the tokenizer's attribute")

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = _refuse

    def __iadd__(self, more: Any) -> list[str]:  # type: ignore[override, misc]
        return [*self, *more]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _Role:
    """The token in a role, such as `pad_token`. As in Hugging Face, setting it adds no token."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name

    def __get__(self, tokenizer: "Attributes | None", owner: type) -> str | None:
        if tokenizer is None:
            return self  # type: ignore[return-value]
        return tokenizer._state.description.special_tokens.get(self.role)

    def __set__(self, tokenizer: "Attributes", token: Any) -> None:
        content = None if token is None else _strings(self.role, [token])[0]
        with changing:
            roles = tokenizer.special_tokens_map | {self.role: content}
            tokenizer._change(special_tokens=in_role_order(roles))


class _RoleId:
    def __set_name__(self, owner: type, name: str) -> None:
        self.role = name.removesuffix("_id")

    def __get__(self, tokenizer: "Attributes | None", owner: type) -> int | None:
        if tokenizer is None:
            return self  # type: ignore[return-value]
        state = tokenizer._state
        token = state.description.special_tokens.get(self.role)
        return None if token is None else token_id(state, token)

    def __set__(self, tokenizer: "Attributes", id_: int | None) -> None:
        token = None
        if id_ is not None:
            token = tokenizer._state.lexicon.names.get(*checked_ids(as_lists([id_])))
            if token is None:
                raise ValueError(f"cannot set {self.role}_id: no token has the id {id_}")
        setattr(tokenizer, self.role, token)


class Attributes:
    _state: State

    model_max_length = _Setting[int](_length, lambda value: UNLIMITED if value is None else value)
    padding_side = _Setting[str](_side, str)
    truncation_side = _Setting[str](_side, str)
    model_input_names = _Setting[list[str]](_input_names, _FixedList)
    extra_special_tokens = _Setting[list[str]](_strings, list)  # a copy in Hugging Face too
    clean_up_tokenization_spaces = _Setting[bool](_flag, bool)
    split_special_tokens = _Setting[bool](_flag, bool)
    sanitize_control_tokens = _Setting[bool](_flag, bool)
    add_bos_token, add_eos_token = _EndSetting(_flag, bool), _EndSetting(_flag, bool)
    name_or_path = _Setting[str](lambda _, value: os.fsdecode(value), str)
    chat_template = _Setting[Any](
        lambda name, value: checked_template(Fields({name: value}, "the tokenizer")), copy
    )

    bos_token, bos_token_id = _Role(), _RoleId()
    eos_token, eos_token_id = _Role(), _RoleId()
    unk_token, unk_token_id = _Role(), _RoleId()
    sep_token, sep_token_id = _Role(), _RoleId()
    pad_token, pad_token_id = _Role(), _RoleId()
    cls_token, cls_token_id = _Role(), _RoleId()
    mask_token, mask_token_id = _Role(), _RoleId()

    def _change(self, **fields: Any) -> None:
        with changing:
            self._state = self._state.changed(**fields)

    @property
    def is_fast(self) -> bool:
        """True, which tells Hugging Face's libraries that offsets and word ids are to be had."""
        return True

    @property
    def do_lower_case(self) -> bool:
        vocabulary = self._state.description.vocabulary
        return bool(format_of(vocabulary).settings(vocabulary).get("do_lower_case"))

    @property
    def pad_token_type_id(self) -> int:
        return 0

    @property
    def special_tokens_map(self) -> dict[str, str]:
        return dict(self._state.description.special_tokens)

    @property
    def all_special_tokens(self) -> list[str]:
        description = self._state.description
        tokens = (*description.special_tokens.values(), *description.extra_special_tokens)
        return list(dict.fromkeys(tokens))

    @property
    def all_special_ids(self) -> list[int | None]:
        return [token_id(self._state, token) for token in self.all_special_tokens]

    @property
    def extra_special_tokens_ids(self) -> list[int | None]:
        return [token_id(self._state, token) for token in self.extra_special_tokens]

    @property
    def max_len_single_sentence(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add()

    @property
    def max_len_sentences_pair(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=True)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        template = self._state.description.template
        return template.frame.size + (len(template.between) if pair else 0)
