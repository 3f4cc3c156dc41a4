"""A tokenizer.json as tokenizers 1.0.1 saves it, which the installed oracle cannot read."""

import pytest

from tests.tiny import IDS, PIECES, ids, model, save, token, tokenizer_json
from warppiece import Tokenizer

CLS, SEP, A, B = {"ids": [2]}, {"ids": [3]}, {"seq": "A"}, {"seq": "B"}
SINGLE = [CLS, A, SEP]


def typed(items, type_id):
    return [item | {"type_id": type_id} for item in items]


def load(folder, single=SINGLE, pair=(*SINGLE, B, SEP), backend="reference", **sections):
    processor = {"type": "TemplateProcessing", "single": single, "pair": pair}
    file = tokenizer_json(token("<new>", False), post_processor=processor, version="2.0")
    file["added_tokens"] = [entry | {"control": False} for entry in file["added_tokens"]]
    file["model"] = model(vocab=dict(sorted(IDS.items())))
    file |= {"piece_normalizer": None, "role_to_token": None} | sections
    return Tokenizer.from_pretrained(save(folder, tokenizer=file), backend=backend)


@pytest.mark.parametrize(
    ("single", "pair", "tokens", "types"),
    [
        (SINGLE, SINGLE + typed([B, SEP], 1), "[CLS] hello [SEP] x [SEP]", "00011"),
        (
            typed(SINGLE, 0),
            typed(SINGLE, 0) + typed([B, SEP], 1),
            "[CLS] hello [SEP] x [SEP]",
            "00011",
        ),
        (SINGLE, [CLS, A, {"ids": [3, 3]}, B, SEP], "[CLS] hello [SEP] [SEP] x [SEP]", "000000"),
        ([A], [A, *typed([B], 1)], "hello x", "01"),
    ],
    ids=["from BertProcessing", "from a template", "from RobertaProcessing", "bare"],
)
def test_its_templates(single, pair, tokens, types, tmp_path):
    loaded = load(tmp_path, single, pair)
    loaded.save_pretrained(tmp_path / "again")
    for tokenizer in (loaded, Tokenizer.from_pretrained(tmp_path / "again", backend="reference")):
        out = tokenizer("Hello", "x")
        assert (out["input_ids"], out["token_type_ids"]) == (ids(tokens), list(map(int, types)))
        assert tokenizer.encode("<NEW>", add_special_tokens=False) == [len(PIECES)]


def test_a_null_word_limit_is_no_limit(target, tmp_path):
    tokenizer = load(tmp_path, backend=target.spec, model=model(max_input_chars_per_word=None))
    assert tokenizer.encode("x" + "s" * 150) == ids(f"[CLS] x {'##s ' * 150} [SEP]")


def test_a_null_word_limit_is_berts_in_version_1(tmp_path):
    tokenizer = load(tmp_path, version="1.0", model=model(max_input_chars_per_word=None))
    assert tokenizer.encode("x" + "s" * 150) == ids("[CLS] [UNK] [SEP]")


def test_what_is_not_berts_is_refused(tmp_path):
    with pytest.raises(ValueError, match="has a piece_normalizer"):
        load(tmp_path, piece_normalizer={"type": "Metaspace"})
    with pytest.raises(ValueError, match="same special tokens round one text as round a pair"):
        load(tmp_path, single=[A, SEP])


def test_a_later_version_warns(tmp_path):
    with pytest.warns(UserWarning, match=r"unknown version '3\.0'") as caught:
        assert load(tmp_path, version="3.0").encode("x") == ids("[CLS] x [SEP]")
    assert caught[0].filename == __file__
