"""The mapping that the call returns, and tensors on the host."""

import copy
import pickle
import sys

import numpy as np
import pytest

from tests.huggingface.calling.support import EVERYTHING, ids, look_ups, rows_of
from tests.tiny import run_python
from warppiece import Tokenizer
from warppiece._huggingface.calling.result import BatchEncoding
from warppiece._rows import tensors

ROWS = ["abc, É", "b"]


def test_it_is_a_mutable_mapping(host_tok):
    out = host_tok("a")
    out["labels"] = [1]
    del out["token_type_ids"]
    assert out.pop("attention_mask") == [1, 1, 1]
    assert dict(**out) == {"input_ids": out.input_ids, "labels": [1]}
    assert not hasattr(out, "attention_mask")
    assert out.copy().word_ids() == copy.deepcopy(out).word_ids() == [None, 0, None]


def test_look_ups(tok):
    out = tok(ROWS, padding=True)
    assert out.tokens() == ["[CLS]", "ab", "##c", ",", "e", "[SEP]"]
    assert out.word_ids(1) == [None, 0, None, None, None, None]
    assert out.token_to_chars(4) == out.token_to_chars(0, -2) == (5, 6)
    assert out.word_to_tokens(0)._asdict() == {"start": 1, "end": 3}
    assert (out.word_to_chars(0).end, out.word_to_chars(9)) == (3, None)
    assert (out.char_to_token(2), out.char_to_token(4), out.char_to_word(5)) == (2, None, 2)
    assert [len(row) for row in out[:]] == [6, 6]
    with pytest.raises(ValueError, match="sequence_index=1"):
        out.char_to_token(0, sequence_index=1)


def test_spans_are_found_only_when_asked_for_and_once(host_tok, monkeypatch):
    backend, asked = host_tok._encoder.backend, []
    encode = backend.encode
    monkeypatch.setattr(
        backend,
        "encode",
        lambda text, spans=False: asked.append(spans) or encode(text, spans=spans),
    )
    out = host_tok(ROWS, padding=True)
    assert (out.is_fast, out.n_sequences, asked) == (True, 1, [False])
    look_ups(out, 0), look_ups(out, 1)
    assert asked == [False, True]


def test_look_ups_ignore_later_changes(folders, target):
    tok = Tokenizer.from_pretrained(folders["BertTokenizer"], backend=target.spec)
    expected = rows_of(tok(ROWS, padding=True))
    rows = list(ROWS)
    out = tok(rows, padding=True)
    rows[0] = "c"
    tok.add_tokens(["abc"])
    tok.padding_side = "left"
    out["input_ids"][0].clear()
    assert rows_of(out) == expected


def test_it_pickles_without_the_tokenizer(tok):
    out = tok(ROWS, ROWS, return_offsets_mapping=True)
    pickled = pickle.dumps(out)
    assert b"Vocabulary" not in pickled
    twin = pickle.loads(pickled)
    assert twin == out
    assert look_ups(twin, 0) == look_ups(out, 0)
    assert pickle.loads(pickle.dumps(twin)).tokens(1) == out.tokens(1)


def test_one_made_from_a_mapping_has_no_rows():
    out = BatchEncoding({"input_ids": [[1], [2]]})
    assert (out.is_fast, out.encodings, out[1:]) == (False, None, {"input_ids": [[2]]})
    with pytest.raises(ValueError, match="calling a tokenizer"):
        out.word_ids()


def test_numpy_arrays_equal_the_lists(tok):
    lists, arrays = tok(ROWS, **EVERYTHING), tok(ROWS, return_tensors="np", **EVERYTHING)
    for name, array in arrays.items():
        assert (type(array), array.dtype) == (np.ndarray, np.int64)
        assert np.array_equal(array, lists[name])


def test_torch_tensors_on_the_host_equal_the_lists(tok, torch):
    lists = tok(ROWS, **EVERYTHING)
    direct = tok(ROWS, return_tensors="pt", device="cpu", **EVERYTHING)
    for name, tensor in direct.items():
        assert (tensor.dtype, tensor.device.type) == (torch.int64, "cpu")
        assert torch.equal(tensor, torch.tensor(lists[name]))
    assert all(map(torch.equal, lists.convert_to_tensors("pt").values(), direct.values()))


def test_tensors_go_to_another_device(tok, torch):
    expected = {k: v.shape for k, v in tok(ROWS, return_tensors="np", **EVERYTHING).items()}
    sent = tok(ROWS, return_tensors="pt", device="meta", **EVERYTHING)
    moved = tok(ROWS, return_tensors="pt", device="cpu", **EVERYTHING)
    assert moved.to(torch.device("meta")) is moved
    for out in (sent, moved):
        assert {name: tensor.shape for name, tensor in out.items()} == expected
        assert all(tensor.is_meta and tensor.is_contiguous() for tensor in out.values())


def test_converting(host_tok, torch):
    out = host_tok("a")
    out["labels"] = 0.5
    out.convert_to_tensors("pt", prepend_batch_axis=True)
    assert (out.input_ids.shape, out.labels.dtype) == ((1, 3), torch.float32)
    assert out.convert_to_tensors("np").input_ids.tolist() == [ids("[CLS] a [SEP]")]
    with pytest.raises(ValueError, match="'input_ids' differ in length"):
        host_tok(ROWS).convert_to_tensors("np")


def test_a_model_takes_it(host_tok, torch):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 4, "num_attention_heads": 1, "intermediate_size": 4}
    config = transformers.BertConfig(vocab_size=len(host_tok), num_hidden_layers=1, **sizes)
    out = host_tok(ROWS, padding=True, return_tensors="pt")
    assert transformers.BertModel(config)(**out).last_hidden_state.shape == (2, 6, 4)


def test_datasets_map_takes_it(host_tok):
    datasets = pytest.importorskip("datasets")
    table = datasets.Dataset.from_dict({"text": ROWS})
    mapped = table.map(lambda batch: host_tok(batch["text"]), batched=True, new_fingerprint="x")
    assert list(mapped["input_ids"]) == host_tok(table["text"]).input_ids


def test_torch_is_imported_only_when_asked_for(folders):
    program = (
        "import sys, warppiece\n"
        "tok = warppiece.Tokenizer.from_pretrained(sys.argv[1], backend='reference')\n"
        "tok('a', return_tensors='np').word_ids()\n"
        "print({'torch', 'cupy', 'transformers'} & set(sys.modules))"
    )
    done = run_python("-c", program, folders["BertTokenizer"])
    assert done.stdout == "set()\n", done.stderr


def test_a_missing_library_is_named(host_tok, monkeypatch):
    tensors._choose.cache_clear()
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="install PyTorch"):
        host_tok("a", return_tensors="pt")
