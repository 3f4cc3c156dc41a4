"""BPE's part of a saved tokenizer, of a pickle and of an output's record."""

import json
from collections.abc import Iterable
from dataclasses import asdict, astuple
from itertools import accumulate, count, pairwise
from typing import Any

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.aligned import Aligned
from warppiece.reference.bpe.alphabet import unspell
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ..description import Description, Template
from ..interface import GENERIC, Family
from .families import GPT2, NEOX, QWEN, ROBERTA
from .merges import MERGES_TXT, VOCAB_JSON, Merges, as_lines, format_merges_txt, merges_from_ranks
from .steps import write_splitter


def family_to_save(description: Description) -> Family:
    """A class imposes some things afresh, which may have been changed since it was loaded."""
    template, vocabulary = description.template, description.vocabulary
    cls_id, sep_id = map(description.id_in_role, ("cls_token", "sep_token"))
    named = {*description.special_tokens.values(), *description.extra_special_tokens}
    special = [token for token in description.added_tokens if token.content in named]
    has_prefix = isinstance(vocabulary, BpeVocabulary) and vocabulary.splitter.add_prefix_space
    for family, still_fits in (
        (GPT2, True),
        (NEOX, template == Template()),
        (QWEN, all(token == AddedToken(token.content, special=True) for token in special)),
        (
            ROBERTA,
            cls_id is not None
            and sep_id is not None
            and template == Template.roberta(cls_id, sep_id).keeping_first_space(has_prefix),
        ),
    ):
        if family.class_name == description.tokenizer_class and still_fits:
            return family
    return GENERIC


def settings(vocabulary: BpeVocabulary) -> dict[str, Any]:
    return {"add_prefix_space": vocabulary.splitter.add_prefix_space}


def sections(vocabulary: BpeVocabulary) -> dict[str, Any]:
    merges = _listed(vocabulary)
    return {
        "normalizer": {"type": "NFC"} if vocabulary.nfc else None,
        "pre_tokenizer": write_splitter(vocabulary.splitter),
        "model": {
            "type": "BPE",
            "ignore_merges": vocabulary.ignore_merges,
            "vocab": vocabulary.pieces | _pinned(vocabulary),
            "merges": as_lines(merges) or merges,  # as lines, the file is a third of the size
        },
    }


def own_files(vocabulary: BpeVocabulary) -> dict[str, str]:
    return {
        VOCAB_JSON: json.dumps(vocabulary.pieces, ensure_ascii=False) + "\n",
        MERGES_TXT: format_merges_txt(_listed(vocabulary)),
    }


def to_plain(vocabulary: BpeVocabulary) -> dict[str, Any]:
    """A merge is the id that it makes, as a step from the last, and the length of its left part."""
    plain: dict[str, Any] = {
        "splitter": asdict(vocabulary.splitter),
        "nfc": vocabulary.nfc,
        "ignore_merges": vocabulary.ignore_merges,
    }
    if vocabulary.merges is not None:
        made = [vocabulary.pieces[left + right] for left, right in vocabulary.merges]
        plain["steps"] = [after - before for before, after in pairwise([0, *made])]
        plain["cuts"] = [len(left) for left, _ in vocabulary.merges]
    return plain


def from_plain(pieces: dict[str, int], plain: dict[str, Any]) -> BpeVocabulary:
    merges = None
    if "steps" in plain:
        by_id = {id_: piece for piece, id_ in pieces.items()}
        made = zip(map(by_id.__getitem__, accumulate(plain["steps"])), plain["cuts"], strict=True)
        merges = tuple((piece[:cut], piece[cut:]) for piece, cut in made)
    splitter = Splitter(**plain["splitter"])
    return BpeVocabulary(pieces, merges, splitter, plain["nfc"], plain["ignore_merges"])


def fingerprint(vocabulary: BpeVocabulary) -> tuple[Any, ...]:
    return vocabulary.merges, astuple(vocabulary.splitter), vocabulary.nfc, vocabulary.ignore_merges


def _listed(vocabulary: BpeVocabulary) -> Merges:
    return merges_from_ranks(vocabulary.pieces) if vocabulary.merges is None else vocabulary.merges


def _pinned(vocabulary: BpeVocabulary) -> dict[str, int]:
    """The added tokens that must be saved as pieces too, or loading would close up their ids."""
    pieces = vocabulary.pieces
    added = {i: t.content for t, i in vocabulary.added_tokens.items() if t.content not in pieces}
    if _run_on_from(len(pieces), added):
        return {}
    taken = set(pieces.values())
    words = {id_ for id_, content in added.items() if _could_take_a_word(content, vocabulary)}
    first = min(words, default=0)
    if first > max(taken) and _run_on_from(first, (id_ for id_ in added if id_ >= first)):
        # Words cannot be pieces, so loading must count up to them. A space spells no byte.
        return {added.get(i, f"<unused {i}>"): i for i in range(first) if i not in taken}
    return {content: i for i, content in added.items() if i not in taken and i not in words}


def _run_on_from(first: int, ids: Iterable[int]) -> bool:
    return all(map(int.__eq__, sorted(ids), count(first)))


def _could_take_a_word(content: str, vocabulary: BpeVocabulary) -> bool:
    """Whether, as a piece, it would be the token of a word that now has others."""
    if (data := unspell(content)) is None or not vocabulary.ignore_merges:
        return False
    words = vocabulary.split(Aligned.original(data.decode(errors="replace")))
    return len(list(words)) == 1
