"""Attributes, added tokens and decoding, with transformers as the oracle."""

import copy

import numpy as np
import pytest
import torch
import transformers
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.huggingface.folders import FOLDERS, config, generic
from tests.huggingface.twins import added_token_class, behaviour, load_both
from tests.tiny import IDS, PIECES, ids, model, save
from warppiece import AddedToken, Tokenizer
from warppiece._huggingface import adding

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)
MARKS = [".", "?", "!", "'", "n't", "'m", "'s", "'ve", "'re", "##", "##.", "do not", "a ' b", "s"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tmp_path_factory.mktemp("bert"), [*PIECES, *MARKS], **config())


@pytest.fixture(scope="module")
def unchanged(folder):
    return load_both(folder)


@pytest.fixture
def both(unchanged):
    return copy.deepcopy(unchanged)


@pytest.mark.parametrize("case", FOLDERS)
def test_as_loaded(case, tmp_path):
    ours, theirs = load_both(save(tmp_path, **FOLDERS[case]))
    assert behaviour(ours) == behaviour(theirs)
    assert ours.name_or_path == theirs.name_or_path


# No two normalise alike: which of those wins changes from run to run in Hugging Face.
CONTENTS = ["<new>", "hello", "x y", "llo", ""]
# These come only once, or Hugging Face would go on using the name that they had at first.
CHANGED_BY_NORMALISING = ["<Extra>", "CAFÉ", "中文"]
TOKENS = st.tuples(
    st.sampled_from(CHANGED_BY_NORMALISING + CONTENTS),
    st.none()
    | st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), st.booleans()),
    ),
)


@QUICK
@given(st.lists(st.lists(TOKENS, max_size=3), max_size=3), st.integers(0, 3), st.booleans())
def test_add_tokens(unchanged, calls, first_special, use_theirs):
    ours, theirs = copy.deepcopy(unchanged)
    contents = [text for tokens in calls for text, _ in tokens]
    assume(all(contents.count(text) < 2 for text in CHANGED_BY_NORMALISING))
    for number, tokens in enumerate(calls):
        counts = []
        for tokenizer in (ours, theirs):
            make = added_token_class(theirs if use_theirs else tokenizer)
            made = [text if flags is None else make(text, **flags) for text, flags in tokens]
            counts.append(tokenizer.add_tokens(made, special_tokens=number >= first_special))
        assert counts[0] == counts[1]
    texts = ["a <new> <NEW>x  <Extra> <extra>", "hello hellos  Hello café CAFÉ 中文 x y, x  y"]
    assert behaviour(ours, texts) == behaviour(theirs, texts)


def test_a_byte_order_mark_warns_as_hugging_face_then_gives_other_ids(tmp_path):
    save(tmp_path, ["\ufeff[PAD]", *PIECES[1:]], config={"model_type": "bert"})
    with pytest.warns(UserWarning, match=r"byte-order mark.*first token, '\[PAD\]'"):
        both = load_both(tmp_path)
    for tokenizer in both:
        tokenizer.add_tokens("<new>")
    ours, theirs = ((t.pad_token_id, t.convert_tokens_to_ids("<new>")) for t in both)
    assert (ours, theirs) == ((0, len(PIECES)), (len(PIECES), len(PIECES) + 1))


def test_known_differences(both):
    for tokenizer in both:
        tokenizer.add_tokens(added_token_class(tokenizer)("<m>", lstrip=True))
        tokenizer.add_tokens("<s>", special_tokens=True)
        tokenizer.add_tokens(["<s>", "<N>"])
        tokenizer.add_tokens("<N>", special_tokens=True)
    assert [t.decode(t.encode("<N>")[1]) for t in both] == ["<N>", "<n>"]
    assert [t.tokenize("x <m>") for t in both] == [["x", "<m>"], ["x", " <m>"]]
    assert [t.decode(t.encode("<s>"), skip_special_tokens=True) for t in both] == ["<s>", ""]


def test_added_tokens_reach_every_backend(target, folder):
    ours, theirs = load_both(folder, backend=target.spec)
    text = "hello <new> wor<m>lds"
    before = ours.encode(text)
    for tokenizer in (ours, theirs):
        assert tokenizer.add_tokens("<NEW>") == tokenizer.add_special_tokens({"bos_token": "<m>"})
    assert ours.encode(text) == theirs.encode(text) != before
    assert ours.decode(ours.encode_ragged([text]).ids) == theirs.decode(theirs.encode(text))


def test_adding_leaves_hugging_faces_object_as_it_was(both):
    token = transformers.AddedToken("<new>")
    assert both[0].add_tokens(token, special_tokens=True) == 1
    assert (token.special, token.normalized) == (False, True)


@pytest.mark.parametrize("replace", [True, False])
def test_add_special_tokens(both, replace):
    for step in (
        lambda token: {},
        lambda token: {"pad_token": "<pad>", "bos_token": token("<s>", rstrip=True)},
        lambda token: {"extra_special_tokens": ["<extra>", token("<new>", single_word=True)]},
        lambda token: {"additional_special_tokens": ["<image>", "<extra>", "hello"]},
        lambda token: {"extra_special_tokens": []},
        lambda token: {"cls_token": "<m>", "mask_token": "[MASK]", "unk_token": "<unk>"},
    ):
        ours, theirs = (t.add_special_tokens(step(added_token_class(t)), replace) for t in both)
        assert ours == theirs
        assert behaviour(both[0]) == behaviour(both[1])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model_max_length", 4),
        ("padding_side", "left"),
        ("truncation_side", "left"),
        ("pad_token", "[SEP]"),
        ("pad_token", "hello"),
        ("pad_token_id", 3),
        ("mask_token", None),
        ("eos_token", "[SEP]"),
        ("cls_token", "[MASK]"),
        ("extra_special_tokens", ["world"]),
        ("model_input_names", ["input_ids"]),
        ("split_special_tokens", True),
        ("clean_up_tokenization_spaces", True),
    ],
)
def test_setting_an_attribute(both, name, value):
    batches = []
    for tokenizer in both:
        tokenizer.model_max_length = 6
        setattr(tokenizer, name, value)
        batches.append(dict(tokenizer(["x", "hello worlds, x x"], padding=True, truncation=True)))
    assert batches[0] == batches[1]
    assert behaviour(both[0]) == behaviour(both[1])


def test_a_pad_token_with_no_id_is_refused_where_hugging_face_pads_with_unknown(both):
    for tokenizer in both:
        tokenizer.pad_token = "absent"
    assert behaviour(both[0]) == behaviour(both[1])
    with pytest.raises(ValueError, match="pad_token"):
        both[0](["x"], padding=True)
    with pytest.raises(ValueError, match="pad_token"):
        both[0].pad({"input_ids": [[5]]})


def test_a_setting_does_not_build_the_tables_again(both):
    ours = both[0]
    encoder = ours._state.encoder
    ours.model_max_length, ours.pad_token = 9, "[SEP]"
    assert ours.add_tokens("[MASK]", special_tokens=True) == 0
    assert ours._state.encoder is encoder


def test_the_extra_special_tokens_are_a_copy_that_can_be_changed_and_given_back(both):
    for tokenizer in both:
        tokenizer.add_special_tokens({"extra_special_tokens": ["<o>"]})
        extras = tokenizer.extra_special_tokens
        extras.append("<p>")
        assert tokenizer.extra_special_tokens == ["<o>"]
        tokenizer.add_special_tokens({"extra_special_tokens": extras})
        assert tokenizer.extra_special_tokens == ["<o>", "<p>"]
    assert behaviour(both[0]) == behaviour(both[1])


def test_the_lists_can_be_assigned_but_not_changed_in_place(both):
    ours = both[0]
    with pytest.raises(TypeError, match="assign a new list"):
        ours.model_input_names.remove("token_type_ids")
    ours.model_input_names += ["more"]
    assert ours.model_input_names == ["input_ids", "token_type_ids", "attention_mask", "more"]


@settings(QUICK, max_examples=120)
@given(
    st.lists(st.integers(0, len(PIECES) + len(MARKS)), max_size=8),
    st.booleans(),
    st.none() | st.booleans(),
)
def test_decode(unchanged, row, skip, clean):
    ours, theirs = unchanged
    options = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": clean}
    assert ours.decode(row, **options) == theirs.decode(row, **options)
    assert ours.batch_decode([row, []], **options) == theirs.batch_decode([row, []], **options)
    tokens = [token for token in theirs.convert_ids_to_tokens(row) if token]
    assert ours.convert_tokens_to_string(tokens) == theirs.convert_tokens_to_string(tokens)


@pytest.mark.parametrize(
    "decoder", [None, {"type": "WordPiece", "prefix": "@@", "cleanup": False}], ids=str
)
def test_a_generic_tokenizer_has_its_files_decoder(decoder, tmp_path):
    ours, theirs = load_both(save(tmp_path, **generic(decoder=decoder)))
    assert behaviour(ours) == behaviour(theirs)


def test_another_decoder_is_refused_only_when_it_is_used(tmp_path):
    ours = Tokenizer.from_pretrained(save(tmp_path, **generic(decoder={"type": "Fuse"})))
    with pytest.raises(ValueError, match="a Fuse decoder"):
        ours.decode([5])


@pytest.mark.parametrize("library", ["numpy", "torch", "cupy"])
def test_arrays_are_decoded(library, unchanged, use_target):
    if library == "cupy" and use_target("cupy").mode != "gpu":
        pytest.skip("CuPy's arrays need a GPU")
    ours, theirs = unchanged
    rows = [ids("[CLS] hello ##s"), ids("world , [PAD]")]
    array = pytest.importorskip(library).asarray(rows)
    for batch in (array, list(array), [list(row) for row in array], {"input_ids": array}):
        assert ours.decode(batch) == ours.batch_decode(batch) == theirs.decode(rows)
    assert ours.decode(array[0]) == theirs.decode(rows[0])
    assert ours.batch_decode(array[0]) == theirs.batch_decode(rows[0])
    assert ours.decode(array[0, 1]) == ours.convert_ids_to_tokens(array[0, 1]) == "hello"
    assert ours.convert_ids_to_tokens(array[1]) == ["world", ",", "[PAD]"]
    assert ours.get_special_tokens_mask(array[1], already_has_special_tokens=True) == [0, 0, 1]
    assert ours.batch_decode(array[:0]) == []


def test_ragged_rows_in_an_object_array_are_decoded(tokenizer):
    rows = np.array([np.array(ids("hello")), np.array(ids("world ##s"))], dtype=object)
    assert tokenizer.batch_decode(rows) == ["hello", "worlds"]


@pytest.mark.parametrize("case", ["vocab.txt alone", "mpnet", "no post-processor"])
def test_the_mask_of_a_template_that_is_yet_to_be_applied(case, tmp_path):
    ours, theirs = load_both(save(tmp_path, **FOLDERS[case]))
    for texts in (["hello x"], ["hello x", "world"]):
        expected = theirs(*texts, return_special_tokens_mask=True)["special_tokens_mask"]
        assert ours.get_special_tokens_mask(*map(ids, texts)) == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"add_special_tokens": False},
        {"truncation": True, "max_length": 6},
        {"padding": "max_length", "max_length": 20, "padding_side": "left"},
        {"split_special_tokens": True},
    ],
    ids=str,
)
def test_encode(unchanged, options):
    ours, theirs = unchanged
    for texts in (["Hello worlds [MASK] nope"], ["hello", "world ,"], [["x", "worlds"]]):
        assert ours.encode(*texts, **options) == theirs.encode(*texts, **options)
    tensors = [t.encode("hello", return_tensors="pt", **options).cpu() for t in unchanged]
    assert torch.equal(*tensors)


@pytest.mark.parametrize(
    "flag", ["add_special_tokens", "is_split_into_words", "split_special_tokens", "verbose"]
)
def test_tokenize(unchanged, flag):
    ours, theirs = unchanged
    for texts in (["Hello worlds [MASK] nope"], ["hello", "world ,"]):
        given = [text.split() for text in texts] if flag == "is_split_into_words" else texts
        assert ours.tokenize(*given, **{flag: True}) == theirs.tokenize(*given, **{flag: True})


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda t: t.decode([5, -100]), OverflowError, "-100 cannot be a token id; replace"),
        (lambda t: t.convert_ids_to_tokens(1 << 32), OverflowError, "4294967296"),
        (lambda t: t.decode([5.0]), TypeError, "float"),
        (lambda t: t.convert_ids_to_tokens([[5], [6]]), TypeError, "a flat row of integers"),
        (lambda t: t.decode(""), TypeError, "not str"),
        (lambda t: t.decode([5], skip_specials=True), TypeError, "skip_specials"),
        (lambda t: t.encode("x", max_len=3), TypeError, "max_len"),
        (lambda t: t.tokenize("x", truncation=True), TypeError, "truncation"),
        (lambda t: t.tokenize(["x", "x"]), TypeError, "one text"),
        (lambda t: t.convert_tokens_to_ids([5]), TypeError, "not 5"),
        (lambda t: t.convert_tokens_to_string(["x", None]), TypeError, "list of str"),
        (lambda t: t.add_tokens(["<new>", 5]), TypeError, "not 5"),
        (lambda t: t.add_tokens(["<new>", "\ud800"]), ValueError, "lone surrogate"),
        (lambda t: t.add_special_tokens({"bos_token": "<s>", "pad": "x"}), ValueError, "'pad'"),
        (lambda t: t.add_special_tokens({"extra_special_tokens": "ab"}), TypeError, "a list"),
        (lambda t: t.get_special_tokens_mask([5], [6], True), ValueError, "token_ids_1"),
        (lambda t: setattr(t, "padding_side", "top"), ValueError, "padding_side"),
        (lambda t: setattr(t, "model_max_length", "9"), ValueError, "model_max_length"),
        (lambda t: setattr(t, "model_input_names", "input_ids"), TypeError, "model_input_names"),
        (lambda t: setattr(t, "split_special_tokens", "no"), TypeError, "split_special_tokens"),
        (lambda t: setattr(t, "pad_token", 0), TypeError, "pad_token"),
        (lambda t: setattr(t, "pad_token_id", 999), ValueError, "pad_token_id"),
        (lambda t: setattr(t, "do_lower_case", False), AttributeError, "do_lower_case"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_itself_and_changes_nothing(both, mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(both[0])
    assert behaviour(both[0]) == behaviour(both[1])


def test_ids_run_out(both, monkeypatch):
    ours = both[0]
    monkeypatch.setattr(adding, "MAX_ID", len(ours))
    assert ours.add_tokens(AddedToken("<last>")) == 1
    with pytest.raises(ValueError, match="no id is left for '<more>'"):
        ours.add_tokens("<more>")


def test_new_ids_follow_an_added_token_past_a_gap(tmp_path):
    ours, theirs = load_both(save(tmp_path, **generic(model=model(vocab=IDS | {"far": 90}))))
    for tokens in (["<a>"], ["far", "<b>"], ["<c>"]):
        assert ours.add_tokens(tokens) == theirs.add_tokens(tokens)
        assert ours.get_vocab() == theirs.get_vocab()
