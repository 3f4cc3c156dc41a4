"""Finding a tokenizer's files, and refusing bad ones."""

import gzip
import json
import re
from contextlib import nullcontext
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from tests.tiny import IDS, PIECES, ids, model, normalizer, save, template
from tests.tiny import tokenizer_json as standard
from warppiece import Tokenizer
from warppiece._formats.wordpiece import vocab_txt
from warppiece._huggingface.loading.precedence import load

VOCAB = "\n".join(PIECES) + "\n"


def encode(name, text, **keywords):
    tokenizer = Tokenizer.from_pretrained(name, backend="reference", **keywords)
    return tokenizer.encode_ragged([text], add_special_tokens=False).to_lists()[0]


def test_a_lone_vocabulary_has_berts_defaults(vocab):
    assert encode(vocab, "Hello CAFÉ [MASK]") == ids("hello cafe [MASK]")


def test_a_lone_tokenizer_json_keeps_its_own_normaliser(tmp_path):
    save(tmp_path, tokenizer=standard(normalizer=normalizer(lowercase=False)))
    for name in (tmp_path, tmp_path / "tokenizer.json"):
        assert encode(name, "Hello café") == ids("Hello café")
        assert encode(name, "Hello café", do_lower_case=True) == ids("hello cafe")
        assert load(name).special_tokens["pad_token"] == "[PAD]"


def test_a_named_file_is_the_vocabulary_and_takes_the_settings_beside_it(tmp_path):
    save(tmp_path, PIECES[::-1], tokenizer=standard(), tokenizer_config={"do_lower_case": False})
    assert encode(tmp_path / "tokenizer.json", "Hello") == ids("Hello")
    assert encode(tmp_path / "vocab.txt", "Hello") == [PIECES[::-1].index("Hello")]


def test_a_named_file_ignores_a_config_json_that_is_no_tokenizers(tmp_path):
    save(tmp_path, PIECES, config=["about", "something", "else"])
    assert encode(tmp_path / "vocab.txt", "hello") == ids("hello")


def test_a_broken_link_to_settings_is_not_overlooked(tmp_path):
    (save(tmp_path, PIECES) / "tokenizer_config.json").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match=r"tokenizer_config\.json"):
        load(tmp_path)


def test_lower_casing_a_cased_vocabulary_by_default_warns(tmp_path):
    save(tmp_path, [*PIECES, *(f"Name{number}" for number in range(200))])
    with pytest.warns(UserWarning, match="set do_lower_case.*--no-lower-case") as caught:
        assert encode(tmp_path, "Hello") == ids("hello")
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="set do_lower_case"):
        assert encode(tmp_path, "Hello", do_lower_case=None) == ids("hello")
    assert encode(tmp_path, "Hello", do_lower_case=True) == ids("hello")


def test_a_keyword_that_hugging_face_would_ignore_warns(tmp_path):
    save(tmp_path, tokenizer=standard(), tokenizer_config={"tokenizer_class": "TokenizersBackend"})
    with pytest.warns(UserWarning, match="ignoring do_lower_case"):
        assert encode(tmp_path, "Hello", do_lower_case=False) == ids("hello")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vocab.txt", VOCAB),
        ("vocab.txt", VOCAB.rstrip()),
        ("tokenizer.json", json.dumps(standard(), indent=1, ensure_ascii=False)),
    ],
    ids=["vocab", "no last newline", "json"],
)
def test_files_load_however_they_were_saved(name, text, newline, encoding, tmp_path):
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    marked = (name, encoding) == ("vocab.txt", "utf-8-sig")
    with pytest.warns(UserWarning, match="byte-order mark") if marked else nullcontext():
        assert load(tmp_path).vocabulary.pieces == IDS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("vocab.txt", b"", "is empty"),
        ("vocab.txt", b"\xef\xbb\xbf\r\n\n", "is empty"),
        ("vocab.txt", b"[UNK]\na\ncaf\xe9\n", "line 3: not valid UTF-8"),
        ("vocab.txt", b"[UNK]\na\n\0\0\0", "line 3: a NUL byte"),
        ("vocab.txt", "[UNK]\na\n".encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        ("vocab.txt", b"[UNK]\ra\rb\r", "CR alone"),
        ("vocab.txt", gzip.compress(b"[UNK]\n", mtime=0), "line 1: not valid UTF-8"),
        ("vocab.txt", b"<!DOCTYPE html>\n", "lacks the unknown token '[UNK]', and begins with '<!"),
        ("tokenizer.json", b" ", "is empty"),
        ("tokenizer.json", b'{\n"model": {\n"voc', "line 3, column 1: not valid JSON"),
        ("tokenizer.json", b"[" * 100_000, "nested too deeply"),
        ("tokenizer.json", b"[1]", "must hold a JSON object"),
        ("tokenizer.json", b'{"do_lower_case": true}', "has no 'model'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_file(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{re.escape(name)}.*{re.escape(message)}"):
        load(tmp_path)


def test_too_many_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(vocab_txt, "MAX_ID", len(PIECES) - 1)
    assert load(save(tmp_path, PIECES)).vocabulary.pieces == IDS
    with pytest.raises(ValueError, match=f"line {len(PIECES) + 1}: ids must not pass"):
        load(save(tmp_path, [*PIECES, "more"]))


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"model": {"type": "BPE"}}, "is BertPreTokenizer, but BPE is supported only"),
        ({"model": {"vocab": {}, "merges": []}}, "is BertPreTokenizer, but BPE is supported only"),
        ({"model": {"vocab": [["a", 0.5]]}}, "holds a Unigram model"),
        ({"model": {"vocab": IDS, "unk_token": "[UNK]"}}, "holds a WordLevel model"),
        ({"model": model(vocab={})}, "the vocabulary is empty"),
        ({"model": model(vocab=IDS | {"y": 2_000_000})}, "'model.vocab.y' must be an id from 0"),
        ({"model": model(vocab=IDS | {"y": "7"})}, "'model.vocab.y' must be an integer, not '7'"),
        ({"model": model(vocab=IDS | {"\ud800": 30})}, "lone surrogate"),
        ({"normalizer": {"type": "NFKC"}}, "its normalizer is NFKC"),
        ({"pre_tokenizer": {"type": "Whitespace"}}, "its pre_tokenizer is Whitespace"),
        ({"pre_tokenizer": None}, "its pre_tokenizer is absent"),
        ({"post_processor": {"type": "ByteLevel"}}, "post_processor (ByteLevel)"),
        ({"post_processor": template("A:0 [SEP]:0", "A:0 [SEP]:0 B:1")}, "round a pair"),
        ({"added_tokens": [{"id": 3}]}, "'added_tokens.0.content' must be a string"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_tokenizer_json(sections, message, tmp_path):
    with pytest.raises(ValueError, match=re.escape(message)):
        load(save(tmp_path, tokenizer=standard(**sections)))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tokenizer_config": {"tokenizer_class": "BertJapaneseTokenizer"}}, "BertJapanese"),
        ({"tokenizer_config": {"tokenizer_class": "TokenizersBackend"}}, "needs a tokenizer.json"),
        ({"tokenizer_config": {"tokenizer_class": "AlbertTokenizer"}}, "AlbertTokenizer"),
        ({"config": {"tokenizer_class": "RobertaTokenizer"}, "tokenizer": standard()}, "Roberta"),
        ({"config": {"model_type": "albert"}}, "'albert' is not known to use BERT's"),
        ({"config": {"model_type": "roberta"}}, "'roberta' is not known to use BERT's"),
        ({"config": {"model_type": "roformer"}}, "'roformer' is not known to use BERT's"),
        ({"config": {"model_type": "roformer"}, "tokenizer": standard()}, "'roformer' is not"),
        ({"config": {"model_type": "splinter"}, "tokenizer": standard()}, "'splinter' is not"),
    ],
)
def test_other_classes_are_refused_unless_bert_is_forced(files, message, tmp_path):
    advice = "tokenizer_type='bert'.*--tokenizer-type bert"
    with pytest.raises(ValueError, match=f"{message}.*{advice}"):
        load(save(tmp_path, PIECES, **files))
    assert encode(tmp_path, "hello", tokenizer_type="bert") == ids("hello")


def test_a_models_own_code_is_never_run(tmp_path):
    save(tmp_path, PIECES, tokenizer_config={"auto_map": {"AutoTokenizer": ["own.Own", None]}})
    with pytest.raises(ValueError, match="never run"):
        load(tmp_path, trust_remote_code=True)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("do_lower_case", "false"),
        ("padding_side", "top"),
        ("model_max_length", "512"),
        ("model_max_length", float("nan")),
        ("mask_token", 4),
        ("additional_special_tokens", "<x>"),
    ],
)
def test_a_bad_setting_names_itself_and_its_source(key, value, vocab, tmp_path):
    with pytest.raises(ValueError, match=rf"from_pretrained\(\): '{key}' must be"):
        load(vocab, **{key: value})
    with pytest.raises(ValueError, match=rf"tokenizer_config\.json: '{key}' must be"):
        load(save(tmp_path, PIECES, tokenizer_config={key: value}))


def test_keywords_may_be_numpy_numbers_and_paths(tmp_path):
    save(tmp_path / "inner", PIECES)
    loaded = load(tmp_path, subfolder=Path("inner"), model_max_length=np.int64(7))
    assert (loaded.model_max_length, type(loaded.model_max_length)) == (7, int)


def test_a_keyword_that_cannot_apply_names_itself(vocab):
    with pytest.raises(NotADirectoryError, match="no subfolder 'inner'"):
        Tokenizer.from_pretrained(vocab, subfolder="inner")
    with pytest.raises(TypeError, match="hash_seed must be an integer, not None"):
        Tokenizer.from_pretrained(vocab, hash_seed=None)


def test_an_unknown_keyword_names_itself(vocab):
    with pytest.raises(TypeError, match="'do_lowercase'; did you mean 'do_lower_case'"):
        Tokenizer.from_pretrained(vocab, do_lowercase=False)


@pytest.mark.parametrize("name", ["./bert", "/no/bert", "a/b/c", "vocab.txt", "x/tokenizer.json"])
def test_a_mistyped_path_is_not_sought_on_the_hub(name, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", None)
    with pytest.raises(FileNotFoundError, match=f"^there is no file or folder {name}$"):
        load(name)


def test_a_folder_with_no_vocabulary(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"neither tokenizer\.json nor vocab\.txt"):
        load(tmp_path)


def test_offline_from_the_hubs_cache(tmp_path):
    repository, commit = tmp_path / "models--owner--tiny", "0123456789" * 4
    save(repository / "snapshots" / commit / "text", PIECES)
    (repository / "refs").mkdir()
    (repository / "refs" / "v1").write_text(commit)
    options = {"cache_dir": tmp_path, "local_files_only": True, "token": False, "subfolder": "text"}
    assert encode("owner/tiny", "hello", revision="v1", **options) == ids("hello")
    with pytest.raises(OSError, match="owner/tiny is not a local file or folder, and could not"):
        load("owner/tiny", revision="v2", **options)


@pytest.mark.slow
def test_only_data_files_are_downloaded_and_they_then_load_offline(tmp_path, capfd):
    name = "google-bert/bert-base-uncased"
    online = load(name, cache_dir=tmp_path)
    fetched = {path.name for path in tmp_path.glob("*/snapshots/*/*")}
    assert fetched == {"config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt"}
    assert load(name, cache_dir=tmp_path, local_files_only=True) == online
    assert capfd.readouterr().out == ""
