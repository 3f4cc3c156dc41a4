"""Our tokenizer and Hugging Face's, side by side."""

import transformers
from transformers import AutoTokenizer

from tests.huggingface.folders import TEXTS
from warppiece import AddedToken, Tokenizer

FLAGS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")
ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
ATTRIBUTES = [
    *ROLES,
    *(f"{role}_id" for role in ROLES),
    *("all_special_ids", "all_special_tokens", "special_tokens_map", "added_tokens_encoder"),
    *("extra_special_tokens", "extra_special_tokens_ids", "pad_token_type_id", "is_fast"),
    *("model_max_length", "max_len_single_sentence", "max_len_sentences_pair", "vocab_size"),
    *("padding_side", "truncation_side", "model_input_names", "vocab"),
    *("clean_up_tokenization_spaces", "split_special_tokens"),
]


def load_both(name, backend="reference", **keywords):
    ours = Tokenizer.from_pretrained(name, backend=backend, **keywords)
    return ours, AutoTokenizer.from_pretrained(name, **keywords)


def added_token_class(tokenizer):
    return AddedToken if isinstance(tokenizer, Tokenizer) else transformers.AddedToken


def behaviour(tokenizer, texts=TEXTS):
    """All that can be seen of either kind of tokenizer."""
    every_id = list(range(len(tokenizer) + 3))
    pairs = tokenizer(texts, texts[::-1], return_token_type_ids=True, return_offsets_mapping=True)
    return {name: getattr(tokenizer, name) for name in ATTRIBUTES} | {
        "len": len(tokenizer),
        "added": {
            id_: [getattr(token, flag) for flag in FLAGS]
            for id_, token in tokenizer.added_tokens_decoder.items()
        },
        "added vocab": list(tokenizer.get_added_vocab().items()),
        "ids": tokenizer.convert_tokens_to_ids([*sorted(tokenizer.get_vocab()), "absent"]),
        "names": [tokenizer.convert_ids_to_tokens(every_id, skip) for skip in (False, True)],
        "decoded": [tokenizer.decode(every_id, skip) for skip in (False, True)],
        "mask": tokenizer.get_special_tokens_mask(every_id, already_has_special_tokens=True),
        "template": [tokenizer.num_special_tokens_to_add(pair) for pair in (False, True)],
        "rows": dict(tokenizer(texts)),
        "pairs": dict(pairs),
        # Hugging Face's also hold the spaces that `lstrip` and `rstrip` take: see test_tokens.py.
        "tokens": [[token.strip() for token in tokenizer.tokenize(text)] for text in texts],
    }
