import pickle

import numpy as np
import pyarrow as pa
import pytest

import warppiece
from tests.tiny import ids, run_python
from warppiece import SubwordTokenizer, Text, Tokenizer

ROWS = ["Hello worlds,", "", "中文 nope"]
BARE = [ids("hello world ##s ,"), [], ids("中 文 [UNK]")]
FRAMED = [ids("[CLS]") + row + ids("[SEP]") for row in BARE]


@pytest.mark.parametrize("backend", ["auto", "cpu", "reference"])
def test_encode_ragged(backend, vocab):
    tokenizer = Tokenizer.from_pretrained(vocab, backend=backend, hash_seed=7)
    out = tokenizer.encode_ragged(ROWS)
    assert (out.ids.dtype, out.offsets.dtype) == (np.int32, np.int64)
    assert out.backend == tokenizer.backend != "auto"
    assert out.to_lists() == out.to_arrow().to_pylist() == FRAMED
    assert tokenizer.encode_ragged(ROWS, add_special_tokens=False).to_lists() == BARE
    assert tokenizer.encode_ragged(ROWS[:1]).to_lists() == FRAMED[:1]
    assert tokenizer.encode_ragged([]).to_lists() == []
    assert tokenizer.encode_ragged(pa.array(ROWS, pa.large_string())[1:]).to_lists() == FRAMED[1:]
    assert tokenizer.encode_ragged(Text(b"--hello--", [2, 7]), False).to_lists() == [ids("hello")]


def test_a_pickle_is_the_same_before_and_after_use(vocab):
    tokenizer = Tokenizer.from_pretrained(vocab, backend="cpu")
    before = pickle.dumps(tokenizer)
    assert tokenizer.encode_ragged(ROWS).to_lists() == FRAMED
    assert pickle.dumps(tokenizer) == before
    assert pickle.loads(before).encode_ragged(ROWS).to_lists() == FRAMED


def test_the_constructor_points_to_from_pretrained():
    with pytest.raises(TypeError, match="from_pretrained"):
        Tokenizer("google-bert/bert-base-uncased")


def test_the_public_names():
    names = ["AddedToken", "Backend", "CudaBackend", "Ragged", "SubwordTokenizer", "Text"]
    names += ["Tokenizer", "accelerate", "encode_files", "hash_vocab", "subword_tokenize"]
    assert warppiece.__all__ == names
    assert all(callable(getattr(warppiece, name)) for name in names)


def test_importing_loads_nothing_heavy():
    result = run_python("-c", "import sys, warppiece; print(*sys.modules)")
    loaded = {name.partition(".")[0] for name in result.stdout.split()}
    heavy = "cuda cupy huggingface_hub numba pandas polars pyarrow torch transformers triton typer"
    heavy += " sentence_transformers tokenizers"
    assert "warppiece" in loaded
    assert not loaded & set(heavy.split())


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_no_attribute_is_public_but_hugging_faces_and_ours(tokenizer, vocab):
    from transformers import BertTokenizer

    theirs = BertTokenizer.from_pretrained(vocab.parent)
    ours = {name for name in public(tokenizer) if not hasattr(theirs, name)}
    added = {"as_transformers", "encode_ragged", "from_tiktoken", "from_transformers"}
    assert ours - {"backend"} == added
    assert public(tokenizer(ROWS)) - public(theirs(ROWS)) == {"backend"}
    assert public(tokenizer(ROWS)[0]) <= public(theirs(ROWS)[0])
    assert public(SubwordTokenizer(vocab)) == {"backend", "do_lower_case"}
