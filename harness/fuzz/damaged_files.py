"""Sound tokenizer files, and ways to damage them."""

import json
from collections.abc import Iterator, Sequence
from enum import StrEnum
from random import Random
from typing import Any

from warppiece.reference.cudf.hash_file import HashFile

from .case import FileCase

HASH_FILE = "hash.txt"


class FileKind(StrEnum):
    HASH_FILE = "hash file"
    VOCAB_TXT = "vocab.txt"
    TOKENIZER_JSON = "tokenizer.json"


class Damage(StrEnum):
    VALUE = "a value replaced"
    """Of JSON, or else a line."""
    REMOVAL = "a value removed"
    BYTES = "bytes replaced"
    CUT = "cut short"
    ENCODING = "saved another way"


_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "hello", "world", "##s", "é", "中", "<"]
_WORDS = ["", "A", "[UNK]", "bert", "BertTokenizer", "mpnet", "\ud800", "7", "content", "type", " "]
_NUMBERS = [0, 1, -1, 7, 255, 2**16, 2**20 + 1, 2 * 10**6, 2**32, 2**63, 2**64, 10**30]
_JUNK = [
    b"",
    b"\n",
    b"\r",
    b" ",
    b"\0",
    b"-",
    b"x",
    b"\xff",
    b"\xc3",
    "٣\u2028".encode(),
    b'"',
    b"{",
]
_HEAVY = [b"9" * 5000, b"[" * 5000, b"\n" * 5000, b"1e999"]


def make_file_case(kind: FileKind, damages: Sequence[Damage], seed: int) -> FileCase:
    rng = Random(seed)
    files = sound_files(kind, rng)
    for damage in damages:
        (name,) = rng.choices(list(files), [len(data) + 200 for data in files.values()])
        files[name] = _damaged(files[name], damage, rng)
    return FileCase(files)


def sound_files(kind: FileKind, rng: Random) -> dict[str, bytes]:
    if kind is FileKind.HASH_FILE:
        return {HASH_FILE: _any_hash_file(rng).to_text().encode()}
    files = _settings(rng)
    if kind is FileKind.TOKENIZER_JSON:
        files["tokenizer.json"] = _tokenizer_json()
    encoded = {name: json.dumps(value).encode() for name, value in files.items()}
    if kind is FileKind.TOKENIZER_JSON:
        return encoded
    vocab = {"vocab.txt": "".join(f"{piece}\n" for piece in _PIECES).encode()}
    return vocab | encoded if rng.random() < 0.5 else vocab


def _any_hash_file(rng: Random) -> HashFile:
    """Any table that the format allows, with shared, spare and unreachable slots."""

    def number(bits: int) -> int:
        return rng.choice([0, 2**bits - 1, rng.getrandbits(bits), rng.getrandbits(bits // 2)])

    slots = tuple(number(64) for _ in range(rng.randint(0, 8)))
    offsets = tuple(rng.randint(0, len(slots)) for _ in range(rng.randint(1, 5)))
    bins = tuple(number(56) << 8 | rng.randint(0, len(slots) - offset) for offset in offsets)
    return HashFile(number(64), number(64), bins, offsets, slots, *map(number, [16] * 3))


def _token(content: str, special: bool = True) -> dict[str, Any]:
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip"], False)
    return {"content": content, **flags, "normalized": not special, "special": special}


def _settings(rng: Random) -> dict[str, Any]:
    config = {
        "do_lower_case": True,
        "model_max_length": 9,
        "mask_token": _token("[MASK]"),
        "tokenizer_class": None,
        "model_input_names": ["a"],
        "extra_special_tokens": ["<x>"],
    }
    if rng.random() < 0.5:
        config["added_tokens_decoder"] = {"30": _token("<new>")}
    roles = {"unk_token": "[UNK]", "cls_token": _token("[CLS]"), "own_token": "<o>"}
    return {
        "tokenizer_config.json": config,
        "special_tokens_map.json": roles,
        "added_tokens.json": {"<old>": 30},
        "config.json": {"model_type": rng.choice([None, "bert"])},
    }


def _tokenizer_json() -> dict[str, Any]:
    ids = {piece: index for index, piece in enumerate(_PIECES)}
    single = [
        {"SpecialToken": {"id": "[CLS]", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
        {"SpecialToken": {"id": "[SEP]", "type_id": 0}},
    ]
    second = [
        {"Sequence": {"id": "B", "type_id": 1}},
        {"SpecialToken": {"id": "[SEP]", "type_id": 1}},
    ]
    switches = {"clean_text": True, "handle_chinese_chars": True, "lowercase": True}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": {"direction": "Left", "pad_token": "[PAD]"},
        "added_tokens": [
            *({"id": ids[piece], **_token(piece)} for piece in _PIECES[:5]),
            {"id": len(ids), **_token("<new>", special=False)},
        ],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None, **switches},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": single,
            "pair": single + second,
            "special_tokens": {t: {"id": t, "ids": [ids[t]], "tokens": [t]} for t in _PIECES[2:4]},
        },
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": ids,
        },
    }


def _damaged(data: bytes, damage: Damage, rng: Random) -> bytes:
    place = rng.randint(0, len(data))
    if damage is Damage.CUT:
        return data[: rng.choice([place, place, max(len(data) - rng.randint(1, 3), 0), 0])]
    if damage is Damage.BYTES:
        junk = b"".join(rng.choices([*_JUNK, b"0", b"42", rng.randbytes(2)], k=rng.randint(0, 4)))
        junk = rng.choice(_HEAVY) if rng.random() < 0.15 else junk
        return data[:place] + junk + data[place + rng.choice([0, 1, rng.randint(0, 25)]) :]
    if damage is Damage.ENCODING:
        text = data.decode(errors="replace").replace("\n", rng.choice(["\n", "\r\n", "\r"]))
        return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"]))
    try:
        root = [json.loads(data)]
    except (ValueError, RecursionError):
        lines = data.split(b"\n")
        line = rng.choice([str(rng.choice(_NUMBERS)).encode(), rng.choice(lines), b"%d 0" % place])
        index = rng.randrange(len(lines))
        lines[index : index + 1] = [line] if damage is Damage.VALUE else []
        return b"\n".join(lines)
    holder, key = rng.choice(list(_places_in(root)))
    if damage is Damage.VALUE or holder is root:
        holder[key] = _any_json(rng, depth=2)
    else:
        del holder[key]
    return json.dumps(root[0]).encode()


def _places_in(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from _places_in(value[key])


def _any_json(rng: Random, depth: int) -> Any:
    if depth and rng.random() < 0.3:
        items = [_any_json(rng, depth - 1) for _ in range(rng.randint(0, 3))]
        return rng.choice([items, {rng.choice(_WORDS): item for item in items}])
    others = [None, True, False, 0.5, 1.0, float("nan"), float("inf")]
    kinds: list[list[Any]] = [_WORDS, _NUMBERS, others]
    return rng.choice(rng.choice(kinds))
