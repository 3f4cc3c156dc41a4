"""Each kind of folder gives what `AutoTokenizer` gives, also once it is saved or pickled."""

import pickle

import pytest
import tokenizers

from tests.formats.bpe.support import END, FOLDERS, TEXTS, write
from tests.huggingface.calling.support import needs_exact_truncation, rows_of
from tests.huggingface.twins import added_token_class, behaviour, load_both
from warppiece import Tokenizer
from warppiece.harness.targets import Mode


def seen(tokenizer, texts=TEXTS):
    """Hugging Face's tokens hold what `lstrip` takes, and it spells them from the text."""
    ids = tokenizer(texts)["input_ids"]
    return behaviour(tokenizer, texts) | {
        "tokens": None,
        "words": rows_of(tokenizer(texts)),
        "bare": rows_of(tokenizer(texts[:20], texts[20:40], add_special_tokens=False)),
        "texts": tokenizer.batch_decode(ids, clean_up_tokenization_spaces=True),
        "ends": (tokenizer.add_bos_token, tokenizer.add_eos_token),
    }


def assert_same(ours, theirs):
    for name, value in theirs.items():
        assert ours[name] == value, name


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder(name, tmp_path):
    ours, theirs = load_both(write(tmp_path / "given", FOLDERS[name]))
    expected = seen(theirs)
    assert_same(seen(ours), expected)
    assert_same(seen(pickle.loads(pickle.dumps(ours))), expected)

    ours.save_pretrained(tmp_path / "saved")
    for again in load_both(tmp_path / "saved"):
        assert_same(seen(again) | {"ends": expected["ends"]}, expected)
    alone = tokenizers.Tokenizer.from_file(str(tmp_path / "saved" / "tokenizer.json"))
    assert [row.ids for row in alone.encode_batch(TEXTS)] == expected["rows"]["input_ids"]


@needs_exact_truncation
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    "name",
    ["gpt2", "roberta with a prefix", "llama 3", "trimmed by ByteLevel", "stripping, trimmed"],
)
def test_windows_pairs_and_padding(name, side, tmp_path):
    sides = {"padding_side": side, "truncation_side": side, "pad_token": "<pad>"}
    both = load_both(write(tmp_path, FOLDERS[name]), **sides)
    first, second, words = TEXTS[:30], TEXTS[30:60], [text.split(".") for text in TEXTS[:30]]
    options = {"truncation": True, "max_length": 12, "return_offsets_mapping": True}
    options |= {"return_token_type_ids": True, "return_special_tokens_mask": True}
    windows = {"return_overflowing_tokens": True, "stride": 1}
    for texts, more in (
        ([first], {"padding": True}),
        ([first], windows),
        ([first, second], {"padding": "max_length"}),
        ([first, second], {"padding": True, **windows}),
        ([words], {"is_split_into_words": True, **windows}),
        ([["", ""]], {}),
    ):
        ours, theirs = (each(*texts, **options, **more) for each in both)
        assert_same(ours, theirs)
        assert rows_of(ours) == rows_of(theirs)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_gpu_gives_the_same(name, use_target, tmp_path):
    target, folder = use_target("cupy"), write(tmp_path, FOLDERS[name])
    if target.mode is not Mode.GPU and name != "roberta":
        pytest.skip("the emulator takes seconds to compile each variant")
    options = {"truncation": True, "max_length": 12, "padding": True, "stride": 1}
    options |= {"return_offsets_mapping": True, "return_overflowing_tokens": True}
    on_gpu, on_host = (
        Tokenizer.from_pretrained(folder, backend=backend, pad_token="<pad>")
        for backend in (target.spec, "reference")
    )
    for texts in ([TEXTS], [TEXTS[:30], TEXTS[30:60]], [["", ""]]):
        found, expected = on_gpu(*texts, **options), on_host(*texts, **options)
        assert_same(found, expected)
        assert rows_of(found) == rows_of(expected)
    assert dict(on_gpu(TEXTS, padding=True)) == dict(on_host(TEXTS, padding=True))


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("gpt2", {"add_prefix_space": True, "add_bos_token": True, "add_eos_token": True}),
        ("gpt2", {"split_special_tokens": True, "errors": "strict"}),
        ("gpt2", {"tokenizer_type": "roberta"}),
        ("llama 3", {"add_bos_token": False}),
        ("llama 3", {"add_eos_token": True}),
        ("neox", {"add_eos_token": True}),
        ("qwen", {"add_prefix_space": True}),
        ("roberta", {"add_bos_token": False, "trim_offsets": False}),
    ],
)
def test_keywords(name, keywords, tmp_path):
    ours, theirs = load_both(write(tmp_path / "given", FOLDERS[name]), **keywords)
    expected = seen(theirs)
    assert_same(seen(ours), expected)
    ours.save_pretrained(tmp_path / "saved")
    for again in load_both(tmp_path / "saved"):
        assert_same(seen(again) | {"ends": expected["ends"]}, expected)


@pytest.mark.parametrize("name", ["roberta", "roberta with a prefix", "modernbert"])
def test_add_prefix_space_can_be_read(name, tmp_path):
    ours, theirs = load_both(write(tmp_path, FOLDERS[name]))
    assert ours.add_prefix_space is theirs.add_prefix_space
    assert ours.as_transformers().add_prefix_space is theirs.add_prefix_space


def test_a_file_that_rules_ignores_add_prefix_space(tmp_path):
    with pytest.warns(UserWarning, match="ignoring add_prefix_space") as caught:
        ours, theirs = load_both(write(tmp_path, FOLDERS["modernbert"]), add_prefix_space=True)
    assert caught[0].filename.endswith("twins.py")
    assert dict(ours(TEXTS)) == dict(theirs(TEXTS))


@pytest.mark.parametrize("name", ["gpt2", "roberta", "neox", "qwen"])
def test_changes(name, tmp_path):
    ours, theirs = both = load_both(write(tmp_path / "given", FOLDERS[name]))
    for each in both:
        token = added_token_class(each)
        each.add_tokens(["café", "中", token("zz", single_word=True), token("<y>", rstrip=True)])
        each.add_special_tokens({"pad_token": token("<p>", lstrip=True, special=True)})
        each.add_eos_token = True
    expected = seen(theirs)
    assert_same(seen(ours), expected)
    ours.save_pretrained(tmp_path / "saved")
    for again in load_both(tmp_path / "saved"):
        assert_same(seen(again) | {"ends": expected["ends"]}, expected)


def test_padding_needs_a_pad_token(tmp_path):
    tok = Tokenizer.from_pretrained(write(tmp_path, FOLDERS["gpt2"]), backend="reference")
    with pytest.raises(ValueError, match="padding needs a pad token"):
        tok(["a", ""], padding=True)
    tok.pad_token = tok.eos_token
    assert tok(["a", ""], padding=True).tokens(1) == [END]


def test_save_vocabulary_writes_two_files_with_the_same_ids(tmp_path):
    ours, _ = load_both(write(tmp_path / "given", FOLDERS["gpt2"]), split_special_tokens=True)
    paths = ours.as_transformers().save_vocabulary(tmp_path / "saved")
    assert paths == tuple(str(tmp_path / "saved" / name) for name in ("vocab.json", "merges.txt"))
    for again in load_both(tmp_path / "saved", tokenizer_type="gpt2", split_special_tokens=True):
        assert dict(again(TEXTS)) == dict(ours(TEXTS))
