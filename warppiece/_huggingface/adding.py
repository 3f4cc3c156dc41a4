"""Adding tokens to a tokenizer that is already loaded."""

from collections.abc import Mapping, Sequence
from typing import Any

from warppiece._formats.fields import Fields
from warppiece.implementations.models.ids import MAX_ID
from warppiece.reference.added_tokens import AddedToken

from .loading.tokens import EXTRA_KEYS, ROLES, read_token
from .state import State


def read_tokens(values: Sequence[Any], special: bool, where: str) -> list[AddedToken]:
    """Strings, and `AddedToken`s of ours or of Hugging Face's."""
    for value in values:
        if not (isinstance(value, str) or hasattr(value, "content")):
            raise TypeError(f"{where}: a token must be a str or an AddedToken, not {value!r}")
    return [read_token(Fields({"token": value}, where), "token", special) for value in values]


def add_tokens(state: State, tokens: Sequence[AddedToken]) -> tuple[State, int]:
    """Hugging Face's count includes pieces, and added tokens whose flags change."""
    pieces = state.description.pieces
    added = {token.content: (token, id_) for token, id_ in state.description.added_tokens.items()}
    next_id = max(len(pieces), max(state.lexicon.added.values(), default=0) + 1)
    count = 0
    for token in tokens:
        old, id_ = added.get(token.content, (None, pieces.get(token.content)))
        if not token.content or token == old:
            continue
        if id_ is None:
            id_, next_id = next_id, next_id + 1
        if id_ > MAX_ID:
            raise ValueError(f"no id is left for {token.content!r}: ids must not pass {MAX_ID:,}")
        added[token.content] = token, id_
        count += 1
    return state.changed(added_tokens=dict(added.values())), count


def add_special_tokens(state: State, by_role: Mapping[str, Any], keep: bool) -> tuple[State, int]:
    """If `keep`, new extra special tokens join the old ones. Otherwise they replace them."""
    roles = dict(state.description.special_tokens)
    extras = state.description.extra_special_tokens
    tokens = []
    for key, value in by_role.items():
        where = f"add_special_tokens(), {key}"
        if key in EXTRA_KEYS:
            if not isinstance(value, list | tuple):
                raise TypeError(f"{where}: must be a list of tokens, not {value!r}")
            new = read_tokens(value, True, where)
            if keep or not new:
                new = [token for token in new if token.content not in extras]
            else:
                extras = ()
            extras += tuple(token.content for token in new)
        elif key in ROLES or key in roles:
            new = read_tokens([value], True, where)
            roles[key] = new[0].content
        else:
            known = ", ".join([*ROLES, EXTRA_KEYS[0]])
            raise ValueError(f"add_special_tokens() has no key {key!r}: use one of {known}")
        tokens += new
    state = state.changed(special_tokens=in_role_order(roles), extra_special_tokens=extras)
    return add_tokens(state, tokens)


def in_role_order(roles: Mapping[str, str | None]) -> dict[str, str]:
    """The roles that are filled: the standard ones in their order, then a model's own."""
    ordered = dict.fromkeys(ROLES) | dict(roles)
    return {role: token for role, token in ordered.items() if token is not None}
