"""The normaliser and the pre-tokenizer of a tokenizer.json: reading, refusing and writing them."""

from typing import Any

from warppiece.reference.bpe.patterns import PATTERNS
from warppiece.reference.bpe.splitter import Splitter

from ..fields import Fields, shown
from ..tokenizer_json import read_steps

SENTENCEPIECE = "SentencePiece-style BPE is not supported, only byte-level BPE"

_MOST_PATTERN_CHARS = 400
# `tokenizers` takes the + of {1,3}+ for a repeat, where tiktoken takes it as possessive. Nothing
# follows it in its branch, so to leave it out gives tiktoken's meaning.
_CL100K = PATTERNS["cl100k_base"]
_CL100K_IN_FILES = _CL100K.replace("{1,3}+", "{1,3}")
_AS_READ = {_CL100K: PATTERNS["cl100k_base as tokenizers reads it"], _CL100K_IN_FILES: _CL100K}
# A supported pattern leaves nothing unmatched, so these all keep just its matches.
_KEEPING_MATCHES = (("Isolated", False), ("Isolated", True), ("Removed", True))


def read_nfc(file: Fields) -> bool:
    kinds = [step.require("type", str) for step in read_steps(file, "normalizer", "normalizers")]
    if others := [kind for kind in kinds if kind != "NFC"]:
        raise ValueError(
            f"{file.source}: its normalizer has {shown(', '.join(others))}, but with BPE only NFC "
            "is supported"
        )
    return bool(kinds)


def read_splitter(file: Fields) -> Splitter:
    steps = read_steps(file, "pre_tokenizer", "pretokenizers")
    kinds = [step.require("type", str) for step in steps]
    if "Metaspace" in kinds:
        raise ValueError(f"{file.source}: its pre_tokenizer has Metaspace: {SENTENCEPIECE}")
    # The patterns come first, since an unknown one says most about what the file is.
    patterns = [_read_pattern(step) for step in steps if step.values["type"] == "Split"]
    if kinds != ["Digits"] * ("Digits" in kinds) + ["Split"] * bool(patterns) + ["ByteLevel"]:
        raise ValueError(
            f"{file.source}: its pre_tokenizer is {shown(', '.join(kinds) or 'absent')}, but BPE "
            "is supported only with ByteLevel, which Digits and then one Split may come before"
        )
    if "Digits" in kinds and not steps[0].get("individual_digits", bool, False):
        raise ValueError(f"{file.source}: Digits without individual_digits is not supported")
    if steps[-1].get("use_regex", bool, True) == bool(patterns):
        found = "splits again what Split has split" if patterns else "does not split text at all"
        raise ValueError(
            f"{file.source}: its ByteLevel {found} (see use_regex), which is not supported"
        )
    prefix = steps[-1].require("add_prefix_space", bool)
    return Splitter(patterns[0] if patterns else None, "Digits" in kinds, prefix)


def known_pattern(pattern: str, source: str) -> str:
    """As `PATTERNS` spells it."""
    if (escaped := _escaped(pattern)) not in PATTERNS.values():
        quoted = "".join(c if c.isprintable() else shown(c) for c in escaped[:_MOST_PATTERN_CHARS])
        raise ValueError(
            f"{source}: the split pattern {quoted} is not supported: only those of GPT-2, "
            "cl100k_base, Llama 3, Qwen 2, o200k_base and Tekken are"
        )
    return escaped


def write_splitter(splitter: Splitter) -> dict[str, Any]:
    steps: list[dict[str, Any]] = []
    if splitter.digits:
        steps.append({"type": "Digits", "individual_digits": True})
    if splitter.pattern:
        pattern = {"Regex": _CL100K_IN_FILES if splitter.pattern == _CL100K else splitter.pattern}
        steps.append({"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False})
    last = {
        "type": "ByteLevel",
        "add_prefix_space": splitter.add_prefix_space,
        "trim_offsets": True,
        "use_regex": splitter.pattern is None,
    }
    return {"type": "Sequence", "pretokenizers": [*steps, last]} if steps else last


def _read_pattern(split: Fields) -> str:
    given = split.section("pattern")
    if "String" in given:
        literal = shown(given.values["String"])
        raise ValueError(f"{split.source}: a Split on the string '{literal}' is not supported")
    pattern = _escaped(given.require("Regex", str))
    pattern = _AS_READ.get(pattern) or known_pattern(pattern, split.source)
    behavior, invert = split.require("behavior", str), split.get("invert", bool, False)
    if (behavior, invert) not in _KEEPING_MATCHES:
        raise ValueError(
            f"{split.source}: a Split with the behavior {shown(behavior)} is not supported"
        )
    return pattern


def _escaped(pattern: str) -> str:
    """Some publishers write line ends as they are. After a backslash, they stay and are refused."""
    return pattern.replace("\r", r"\r").replace("\n", r"\n")
