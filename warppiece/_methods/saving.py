"""Writing a folder that transformers, tokenizers and we all load with the same behaviour."""

import json
import warnings
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from warppiece._files import PathLike, atomic_writer
from warppiece._loading import Description
from warppiece._loading.describe import FORMAT_KEY, FORMAT_VERSION
from warppiece._loading.families import BERT, DISTILBERT, GENERIC, MPNET, Family
from warppiece._loading.tokens import assign_ids
from warppiece._loading.vocab_txt import format_vocab_txt
from warppiece._methods.attributes import UNLIMITED
from warppiece._methods.state import State
from warppiece.reference.vocabulary import Vocabulary

_CALLER = 4


def save(state: State, folder: PathLike, prefix: str | None) -> tuple[str, ...]:
    _warn_of_changes(state.description)
    files = {
        "tokenizer_config.json": _config(state.description, _family(state)),
        "tokenizer.json": _tokenizer_json(state),
    }
    paths = [_place(folder, prefix, name) for name in files]
    with ExitStack() as stack:  # neither file takes its place until both are written
        for path, content in zip(paths, files.values(), strict=True):
            file = stack.enter_context(atomic_writer(path))
            file.write(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
            file.flush()
    return tuple(map(str, paths))


def save_vocab_txt(pieces: dict[str, int], folder: PathLike, prefix: str | None) -> str:
    text = format_vocab_txt(pieces)
    path = _place(folder, prefix, "vocab.txt")
    with atomic_writer(path) as file:
        file.write(text.encode())
    return str(path)


def _place(folder: PathLike, prefix: str | None, name: str) -> Path:
    """Where a file goes, in a folder that is made if need be."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise NotADirectoryError(f"{folder} is a file, but a tokenizer is saved as a folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder, f"{prefix}-{name}" if prefix else name)


def _warn_of_changes(description: Description) -> None:
    """Loading adds every token that has a role, and numbers the added tokens afresh."""
    added = description.added_tokens
    special = {token.content for token in added if token.special}
    loose = [token for token in description.special_tokens.values() if token not in special]
    contents = {token.content for token in added}
    loose += [token for token in description.extra_special_tokens if token not in contents]
    if loose:
        warnings.warn(
            f"{loose[0]!r} is named as a special token but was not added as one, which it will be "
            "once loaded: add it with add_special_tokens",
            stacklevel=_CALLER,
        )
    if assign_ids(sorted(added, key=added.__getitem__), description.pieces) != added:
        message = "the vocabulary's ids have gaps, so added tokens will get other ids once loaded"
        warnings.warn(message, stacklevel=_CALLER)


def _family(state: State) -> Family:
    """A model's class builds its template from the roles, which may have been changed since."""
    description = state.description
    cls_id, sep_id, unknown_id = (
        state.lexicon.id_of(description.special_tokens[role])
        if role in description.special_tokens
        else None
        for role in ("cls_token", "sep_token", "unk_token")
    )
    for family in (BERT, DISTILBERT, MPNET):
        if (
            family.class_name == description.tokenizer_class
            and family.template
            and cls_id is not None
            and sep_id is not None
            and family.template(cls_id, sep_id) == description.template
            and unknown_id == description.vocabulary.unknown_id
        ):
            return family
    return GENERIC


def _config(description: Description, family: Family) -> dict[str, Any]:
    rules, limit = description.vocabulary.rules, description.model_max_length
    extras = description.extra_special_tokens
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "tokenizer_class": family.class_name,
        "do_lower_case": rules.lowercase,
        "strip_accents": _strip_accents(description.vocabulary),
        "tokenize_chinese_chars": rules.tokenize_chinese_chars,
        "model_max_length": UNLIMITED if limit is None else limit,
        "padding_side": description.padding_side,
        "truncation_side": description.truncation_side,
        "model_input_names": description.model_input_names,
        "clean_up_tokenization_spaces": description.clean_up_tokenization_spaces,
        "split_special_tokens": description.split_special_tokens,
        **dict.fromkeys(family.roles),  # a role that is left out would get the class's token
        **description.special_tokens,
        # transformers 4 fails on a list under the newer name, which 5 saves if it loaded one.
        **({"additional_special_tokens": extras} if extras else {}),
        # With this key, older files that are left in the folder are not read.
        "added_tokens_decoder": _added_tokens(description),
    }


def _strip_accents(vocabulary: Vocabulary) -> bool | None:
    """Null where it follows lower-casing, so that it goes on following `do_lower_case=`."""
    rules = vocabulary.rules
    return None if rules.strip_accents == rules.lowercase else rules.strip_accents


def _added_tokens(description: Description) -> dict[int, dict[str, Any]]:
    ordered = sorted(description.added_tokens.items(), key=lambda item: item[1])
    return {id_: asdict(token) for token, id_ in ordered}


def _tokenizer_json(state: State) -> dict[str, Any]:
    description, vocabulary = state.description, state.description.vocabulary
    unknown = next(p for p, id_ in description.pieces.items() if id_ == vocabulary.unknown_id)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": id_, **token} for id_, token in _added_tokens(description).items()],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": vocabulary.rules.clean_text,
            "handle_chinese_chars": vocabulary.rules.tokenize_chinese_chars,
            "strip_accents": _strip_accents(vocabulary),
            "lowercase": vocabulary.rules.lowercase,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": _post_processor(state),
        "decoder": description.decoder,
        "model": {
            "type": "WordPiece",
            "unk_token": unknown,
            "continuing_subword_prefix": vocabulary.continuation_prefix,
            "max_input_chars_per_word": vocabulary.max_word_chars,
            "vocab": description.pieces,
        },
    }


def _post_processor(state: State) -> dict[str, Any]:
    template = state.description.template
    names = {id_: state.lexicon.names.get(id_, str(id_)) for id_ in template.frame or ()}
    if template.frame and template.trim_offsets:  # which no other kind of post-processor does
        first, last = ([names[id_], id_] for id_ in template.frame)
        flags = {"trim_offsets": True, "add_prefix_space": False}
        return {"type": "RobertaProcessing", "sep": last, "cls": first, **flags}

    def text(name: str, type_id: int) -> list[dict[str, Any]]:
        return [{"Sequence": {"id": name, "type_id": type_id}}]

    def tokens(ids: tuple[int, ...], type_id: int) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": names[id_], "type_id": type_id}} for id_ in ids]

    frame, second = template.frame or (), template.second_type_id
    start = tokens(frame[:1], 0) + text("A", 0)
    return {
        "type": "TemplateProcessing",
        "single": start + tokens(frame[1:], 0),
        "pair": start + tokens(template.between, 0) + text("B", second) + tokens(frame[1:], second),
        "special_tokens": {
            name: {"id": name, "ids": [id_], "tokens": [name]} for id_, name in names.items()
        },
    }
