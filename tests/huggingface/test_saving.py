"""`save_pretrained`: we, transformers and tokenizers must all load what was saved."""

import json
import os
from pathlib import Path

import pytest
import tokenizers

from tests.huggingface.folders import FOLDERS, TEXTS, config, generic
from tests.huggingface.twins import behaviour, load_both
from tests.tiny import IDS, PIECES, model, save
from warppiece import AddedToken, Tokenizer


def assert_loads_the_same(original, folder):
    paths = original.save_pretrained(folder)
    assert paths == (str(folder / "tokenizer_config.json"), str(folder / "tokenizer.json"))
    ours, theirs = load_both(folder)
    assert behaviour(ours) == behaviour(original)
    assert behaviour(theirs) == behaviour(original)

    alone = tokenizers.Tokenizer.from_file(paths[1])
    alone.encode_special_tokens = original.split_special_tokens  # its file has no such field
    pairs = list(zip(TEXTS, TEXTS[::-1], strict=True))
    expected = original(pairs, return_token_type_ids=True, return_offsets_mapping=True)
    encoded = alone.encode_batch(pairs)
    assert [row.ids for row in encoded] == expected["input_ids"]
    assert [row.type_ids for row in encoded] == expected["token_type_ids"]
    assert [row.offsets for row in encoded] == expected["offset_mapping"]
    assert alone.decode_batch(expected["input_ids"]) == original.batch_decode(
        expected["input_ids"], skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    return theirs


def load(folder, case):
    return Tokenizer.from_pretrained(save(folder, **FOLDERS[case]), backend="reference")


@pytest.mark.parametrize("case", FOLDERS)
def test_as_loaded(case, tmp_path):
    assert_loads_the_same(load(tmp_path, case), tmp_path / "new" / "folder")


@pytest.mark.parametrize(
    ("case", "name"),
    [
        ("cased", "BertTokenizer"),
        ("distilbert", "DistilBertTokenizer"),
        ("mpnet", "MPNetTokenizer"),
        ("generic obeys the file", "TokenizersBackend"),
        ("special_tokens_map.json", "BertTokenizer"),
    ],
)
def test_changed_and_saved_over_the_old_files(case, name, tmp_path):
    original = load(tmp_path, case)
    original.add_tokens(["<MASK>", "hello", AddedToken("x", single_word=True, rstrip=True)])
    original.add_special_tokens({"pad_token": "<pad>", "extra_special_tokens": ["<image>"]})
    original.model_max_length, original.mask_token = 77, None
    original.padding_side = original.truncation_side = "left"
    original.model_input_names = ["input_ids", "token_type_ids"]
    original.clean_up_tokenization_spaces = True
    theirs = assert_loads_the_same(original, tmp_path)
    assert type(theirs).__name__ == name

    theirs.save_pretrained(tmp_path / "theirs")
    again = Tokenizer.from_pretrained(tmp_path / "theirs", backend="reference")
    assert again(TEXTS)["input_ids"] == original(TEXTS)["input_ids"]


@pytest.mark.parametrize("role", ["cls_token", "sep_token", "unk_token"])
@pytest.mark.parametrize("case", ["vocab.txt alone", "class by model type", "electra"])
def test_a_changed_role_does_not_change_the_ids_on_loading(case, role, tmp_path):
    original = load(tmp_path, case)
    original.add_special_tokens({role: "<m>"})
    assert_loads_the_same(original, tmp_path)


@pytest.mark.parametrize("extras", [[], ["<image>"]])
def test_extra_special_tokens_are_saved_as_transformers_4_reads_them(extras, tmp_path):
    original = load(tmp_path, "cased")
    original.add_special_tokens({"extra_special_tokens": extras})
    saved = json.loads(Path(original.save_pretrained(tmp_path)[0]).read_bytes())
    assert "extra_special_tokens" not in saved
    assert saved.get("additional_special_tokens") == (extras or None)


def test_a_role_that_loading_would_add_warns(tmp_path):
    original = load(tmp_path, "cased")
    original.pad_token = "hello"
    with pytest.warns(UserWarning, match="'hello' is named as a special token") as caught:
        original.save_pretrained(tmp_path)
    assert caught[0].filename == __file__


def test_ids_that_loading_would_change_warn(tmp_path):
    original = Tokenizer.from_pretrained(
        save(tmp_path, **generic(model=model(vocab=IDS | {"far": 90})))
    )
    original.add_tokens("far")
    original.add_tokens("<new>")
    with pytest.warns(UserWarning, match="other ids once loaded"):
        original.save_pretrained(tmp_path)


def test_a_failed_save_leaves_the_old_files(tmp_path, monkeypatch):
    original = load(tmp_path, "generic")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    original.add_tokens("<new>")

    def fail(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="no space left"):
        original.save_pretrained(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_later_format_is_refused(tokenizer, tmp_path):
    saved = json.loads(Path(tokenizer.save_pretrained(tmp_path)[0]).read_bytes())
    assert saved["warppiece_format"] == 1
    with pytest.raises(ValueError, match=r"saved in format 2, but .* up to format 1"):
        Tokenizer.from_pretrained(save(tmp_path, PIECES, **config(warppiece_format=2)))


def test_arguments(tokenizer, vocab, tmp_path):
    tokenizer.save_pretrained(str(tmp_path), filename_prefix="a")
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"a-tokenizer.json", "a-tokenizer_config.json"}
    with pytest.raises(NotADirectoryError, match="saved as a folder"):
        tokenizer.save_pretrained(vocab)
    with pytest.raises(TypeError, match="push_to_hub"):
        tokenizer.save_pretrained(tmp_path, push_to_hub=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-multilingual-cased",
        "sentence-transformers/all-mpnet-base-v2",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "dslim/bert-base-NER",
    ],
)
def test_hub_model(name, tmp_path):
    ours, theirs = load_both(name)
    assert ours.add_tokens(["<new>", "café"]) == theirs.add_tokens(["<new>", "café"])
    assert behaviour(ours) == behaviour(theirs)
    assert_loads_the_same(ours, tmp_path)
