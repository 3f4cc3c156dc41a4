"""The `Lowercase` step that sentence-transformers puts in a tokenizer for its `do_lower_case`."""

from dataclasses import replace

from ..fields import Fields
from ..tokenizer_json import read_steps

_IDLE = {"type": "BertNormalizer", "clean_text": False, "handle_chinese_chars": False}


def fold_lowercase(file: Fields) -> Fields:
    """With that step as BERT's own switch, which gives every code point the same text.

    Any other normaliser stays, for the reader to refuse.
    """
    steps = read_steps(file, "normalizer", "normalizers")
    others = [step for step in steps if step.values["type"] != "Lowercase"]
    if len(others) == len(steps) or [s.values["type"] for s in others] not in ([], [_IDLE["type"]]):
        return file
    bert = dict(others[0].values if others else _IDLE)
    if bert.get("strip_accents") is None:  # it follows the switch, and not the step
        bert["strip_accents"] = bert.get("lowercase", False)
    return replace(file, values={**file.values, "normalizer": bert | {"lowercase": True}})
