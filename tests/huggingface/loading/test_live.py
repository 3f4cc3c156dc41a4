"""`from_transformers` gives what the tokenizer gives now, or else refuses it."""

import pickle
from copy import deepcopy

import pytest
import tokenizers
import transformers
from tokenizers import decoders, normalizers, pre_tokenizers, processors
from transformers import AddedToken, AutoTokenizer

from tests.formats.bpe import support as bpe
from tests.huggingface.folders import FOLDERS, TEXTS
from tests.huggingface.twins import behaviour
from tests.tiny import IDS, PIECES, save
from warppiece import Tokenizer
from warppiece.implementations.registry import BackendUnavailableError

ROWS = [*TEXTS, *bpe.TEXTS[:14]]


def load(folder, name):
    if name in bpe.FOLDERS:
        return AutoTokenizer.from_pretrained(bpe.write(folder, bpe.FOLDERS[name]))
    return AutoTokenizer.from_pretrained(save(folder, **FOLDERS[name]))


def seen(tokenizer):
    """Hugging Face's tokens are spelled from the text."""
    found = behaviour(tokenizer, ROWS) | {"tokens": None, "chat": tokenizer.chat_template}
    if tokenizer.pad_token:
        found["padded"] = dict(tokenizer(ROWS, padding=True, truncation=True, max_length=9))
    return found


def assert_copied(theirs, folder=None):
    before = theirs.backend_tokenizer.to_str()
    ours = Tokenizer.from_transformers(theirs, "reference")
    assert theirs.backend_tokenizer.to_str() == before
    expected = seen(theirs)
    for copy in (ours, pickle.loads(pickle.dumps(ours))):
        assert seen(copy) == expected
        for name in ("name_or_path", "add_bos_token", "add_eos_token"):
            assert getattr(copy, name) == getattr(theirs, name)
    if folder:
        ours.save_pretrained(folder)
        assert seen(AutoTokenizer.from_pretrained(folder)) == expected
        assert seen(Tokenizer.from_pretrained(folder, backend="reference")) == expected
    return ours


@pytest.mark.parametrize("name", [*FOLDERS, *bpe.FOLDERS])
def test_every_kind_of_folder(name, tmp_path):
    theirs = load(tmp_path, name)
    ours = Tokenizer.from_transformers(theirs, "reference")
    assert seen(ours) == seen(theirs)


def change_settings(tok):
    tok.model_max_length, tok.padding_side, tok.truncation_side = 11, "left", "left"
    tok.model_input_names, tok.chat_template = ["input_ids", "token_type_ids"], "{{ messages }}"
    tok.split_special_tokens = tok.clean_up_tokenization_spaces = True
    tok.pad_token, tok.name_or_path = tok.unk_token, "renamed"


def add_tokens(tok):
    tok.add_tokens(["<NEW>", AddedToken("zz", lstrip=True, single_word=True), "x"])
    tok.add_special_tokens({"pad_token": "<m>", "extra_special_tokens": ["<extra>", "<image>"]})


def add_ends(tok):
    tok.bos_token = tok.eos_token = tok.unk_token
    tok.add_bos_token = tok.add_eos_token = True


def call_on_the_left(tok):
    tok.pad_token, tok.truncation_side = tok.unk_token, "left"
    options = {"padding": "max_length", "padding_side": "left", "split_special_tokens": True}
    tok("x", truncation=True, max_length=4, **options)
    tok.pad_token, tok.truncation_side = None, "right"


def change_template(tok):
    tok.backend_tokenizer.post_processor = processors.BertProcessing(
        *((tok.convert_ids_to_tokens(id_), id_) for id_ in (1, 4))
    )


def drop_decoder(tok):
    tok.backend_tokenizer.decoder = None


@pytest.mark.parametrize("name", ["vocab.txt alone", "gpt2", "roberta"])
@pytest.mark.parametrize(
    "change",
    [change_settings, add_tokens, add_ends, call_on_the_left, change_template, drop_decoder],
)
def test_changes_made_after_loading(name, change, tmp_path):
    theirs = load(tmp_path / "given", name)
    change(theirs)
    assert_copied(theirs, tmp_path / "saved")


@pytest.mark.parametrize(
    ("name", "step", "attribute", "value"),
    [
        ("cased", "normalizer", "lowercase", True),
        ("cased", "normalizer", "clean_text", False),
        ("cased", "model", "max_input_chars_per_word", 5),
        ("cased", "model", "continuing_subword_prefix", "@@"),
        ("gpt2", "pre_tokenizer", "add_prefix_space", True),
        ("roberta", "pre_tokenizer", "add_prefix_space", True),
    ],
)
def test_a_step_that_was_changed_in_place(name, step, attribute, value, tmp_path):
    theirs = load(tmp_path / "given", name)
    setattr(getattr(theirs.backend_tokenizer, step), attribute, value)
    assert_copied(theirs, tmp_path / "saved")


@pytest.mark.parametrize("name", ["cased", "vocab.txt alone", "accents kept", "no normaliser"])
def test_the_lowercase_step_of_sentence_transformers(name, tmp_path):
    theirs = load(tmp_path / "given", name)
    theirs.add_tokens("<NEW>")
    rust = theirs.backend_tokenizer
    rust.normalizer = normalizers.Sequence(
        [normalizers.Lowercase(), *filter(None, [rust.normalizer])]
    )
    assert assert_copied(theirs, tmp_path / "saved").do_lower_case


@pytest.mark.parametrize("name", ["cased", "gpt2"])
def test_a_role_adds_no_token(name, tmp_path):
    theirs = load(tmp_path, name)
    theirs.pad_token, theirs.mask_token, theirs.extra_special_tokens = "x", "absent", [","]
    assert_copied(theirs)


@pytest.mark.parametrize("name", ["cased", "distilbert", "mpnet", "gpt2", "roberta", "qwen"])
def test_it_is_saved_as_the_class_that_it_was(name, tmp_path):
    theirs = load(tmp_path / "given", name)
    assert_copied(theirs, tmp_path / "saved")
    assert type(AutoTokenizer.from_pretrained(tmp_path / "saved")) is type(theirs)


def test_a_subclass_that_only_builds_its_steps(tmp_path):
    bpe.write(tmp_path / "given", bpe.FOLDERS["roberta"])
    theirs = transformers.DebertaTokenizer.from_pretrained(tmp_path / "given")
    assert_copied(theirs, tmp_path / "saved")


def test_it_needs_no_files_and_shares_nothing():
    theirs = transformers.BertTokenizer(vocab=IDS)
    ours, before = assert_copied(theirs), deepcopy(seen(theirs))
    ours.add_tokens("<new>")
    assert seen(theirs) == before
    theirs.model_input_names.clear()
    assert ours.model_input_names == before["model_input_names"] != []


def test_one_of_ours_is_copied_to_the_backend(tokenizer):
    tokenizer.model_max_length = 7
    for given in (tokenizer, tokenizer.as_transformers()):
        ours = Tokenizer.from_transformers(given, backend="tests.plugins:Lengths")
        assert (type(ours), ours.model_max_length) == (Tokenizer, 7)
        assert ours.encode("abcdefg") == [2, 7, 3]


def test_a_backend_that_lacks_the_model(tmp_path):
    with pytest.raises(BackendUnavailableError, match="no kernel for a 'bpe' model"):
        Tokenizer.from_transformers(load(tmp_path, "gpt2"), "tests.plugins:Lengths")


class Halves:
    def pre_tokenize(self, text):
        pass


@pytest.mark.parametrize(
    ("name", "step", "value", "message"),
    [
        ("cased", "model", tokenizers.models.Unigram([("x", 0.0)]), "holds a Unigram model"),
        ("cased", "model", tokenizers.models.WordPiece(IDS | {"y": 5}), "share an id"),
        ("cased", "normalizer", normalizers.NFKC(), "normalizer is NFKC"),
        (
            "cased",
            "normalizer",
            normalizers.Sequence([normalizers.Lowercase(), normalizers.Strip()]),
            "normalizer is Sequence",
        ),
        ("cased", "pre_tokenizer", pre_tokenizers.Whitespace(), "pre_tokenizer is Whitespace"),
        ("cased", "pre_tokenizer", pre_tokenizers.PreTokenizer.custom(Halves()), "cannot be read"),
        ("cased", "decoder", decoders.Metaspace(), "Metaspace decoder"),
        ("gpt2", "decoder", decoders.Fuse(), "Fuse decoder"),
        ("gpt2", "normalizer", normalizers.Lowercase(), "normalizer has Lowercase"),
        ("gpt2", "pre_tokenizer", pre_tokenizers.Metaspace(), "SentencePiece"),
        ("gpt2", "model", tokenizers.models.BPE({"x": 0}, [], byte_fallback=True), "SentencePiece"),
        ("gpt2", "model", tokenizers.models.BPE({"x": 0}, [], dropout=0.5), "dropout"),
    ],
)
def test_steps_that_are_refused(name, step, value, message, tmp_path):
    theirs = load(tmp_path, name)
    setattr(theirs.backend_tokenizer, step, value)
    with pytest.raises(ValueError, match=f"this {type(theirs).__name__}.*{message}"):
        Tokenizer.from_transformers(theirs)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("_pad_token_type_id", 1),
        ("response_template", {"fields": {}}),
        ("sanitize_control_tokens", True),
        ("clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", True),
        ("pad_token", "absent"),
        ("_encode_plus", print),
        ("_switch_to_input_mode", print),
    ],
)
def test_attributes_that_are_refused(name, value, tmp_path):
    theirs = load(tmp_path, "gpt2")
    setattr(theirs, name, value)
    with pytest.raises(ValueError, match=name.lstrip("_")):
        Tokenizer.from_transformers(theirs)


def test_an_added_token_that_missed_a_change_of_normalizer(tmp_path):
    theirs = load(tmp_path, "cased")
    theirs.add_tokens("<NEW>")
    rust = theirs.backend_tokenizer
    rust.normalizer.lowercase = True
    with pytest.raises(ValueError, match=r"'<NEW>'.*assign the normalizer again"):
        Tokenizer.from_transformers(theirs)
    rust.normalizer = rust.normalizer
    assert_copied(theirs)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("LayoutLMv2Tokenizer", "its own __call__"),
        ("DPRReaderTokenizer", "its own __call__"),
        ("BertTokenizerLegacy", "slow tokenizer"),
        ("FunnelTokenizer", "post_processor"),
    ],
)
def test_classes_that_are_refused(name, message, tmp_path):
    theirs = getattr(transformers, name).from_pretrained(save(tmp_path, [*PIECES, "<unk>"]))
    with pytest.raises(ValueError, match=message):
        Tokenizer.from_transformers(theirs)


@pytest.mark.parametrize("value", [None, "gpt2", tokenizers.Tokenizer(tokenizers.models.BPE())])
def test_what_is_no_tokenizer_of_transformers(value):
    with pytest.raises(TypeError, match="takes a tokenizer of transformers"):
        Tokenizer.from_transformers(value)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-cased",
        "sentence-transformers/all-mpnet-base-v2",
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_real_models(name, tmp_path):
    theirs = AutoTokenizer.from_pretrained(name)
    add_tokens(theirs)
    assert_copied(theirs, tmp_path)
    assert type(AutoTokenizer.from_pretrained(tmp_path)) is type(theirs)


@pytest.mark.slow
def test_a_real_unigram_model():
    with pytest.raises(ValueError, match="Unigram"):
        Tokenizer.from_transformers(AutoTokenizer.from_pretrained("google-t5/t5-small"))
