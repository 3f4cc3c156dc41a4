"""Batch sizes that cuDF got wrong, and real text against Hugging Face."""

from functools import cache
from itertools import chain

import numpy as np
import pytest
import tokenizers

from tests.cudf.support import expected_windows, flat, lists
from warppiece import hash_vocab, subword_tokenize
from warppiece.harness.targets import Mode
from warppiece.implementations.arrays import to_host

CORPORA = ["english", "multilingual", "logs"]


@pytest.fixture
def full_size(request, target):
    """Whether the backend is fast enough here for the whole input. The summary says which."""
    full = target.mode is not Mode.EMULATED and target.name != "reference"
    size = "at full size" if full else "scaled down"
    request.node.user_properties.append(("backend", f"{target.name}: cuDF's large inputs, {size}"))
    return full


@cache
def hugging_face(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def their_ids(folder, text):
    encodings = hugging_face(folder).encode_batch_fast(text, add_special_tokens=False)
    return [encoding.ids for encoding in encodings]


def read_rows(path):
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def assert_1045_in_every_row(count, uncased, uncased_hash, target):
    text = ["I"] * count
    metadata = np.zeros((count, 3))
    metadata[:, 0] = np.arange(count)
    for truncate in (False, True):
        result = subword_tokenize(text, uncased_hash, 2, 2, True, truncate, backend=target.spec)
        expected = np.tile([1045, 0], count), np.tile([1, 0], count), metadata.ravel()
        for actual, wanted in zip(result, expected, strict=True):
            np.testing.assert_array_equal(to_host(actual), wanted)
    framed = uncased(text, 4, count, truncation=True, return_tensors="np")
    np.testing.assert_array_equal(framed["input_ids"], np.tile([101, 1045, 102, 0], (count, 1)))


@pytest.mark.parametrize("count", [32, *range(64, 1217, 64)])
def test_multiples_of_64_rows(count, uncased, uncased_hash, target):
    assert_1045_in_every_row(count, uncased, uncased_hash, target)


@pytest.mark.parametrize("short", [1, 0])
def test_a_million_rows(short, full_size, uncased, uncased_hash, target):
    count = (1_000_000 if full_size else 6400) - short
    assert_1045_in_every_row(count, uncased, uncased_hash, target)


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("length", [32, 64, 512])
def test_cudfs_sentences(length, special, uncased, shared):
    text = [row.strip() for row in read_rows(shared / "data/cudf/test_sentences.txt")]
    rows = their_ids(shared / "data/bert-base-uncased", text)
    expected = expected_windows(rows, length, length, True, (101, 102) if special else None)
    assert lists(uncased(text, length, len(text), special, truncation=True)) == expected


@pytest.mark.parametrize("name", ["vocab-hash.txt", "vocab-hash-legacy.txt", "vocab.txt"])
def test_cudfs_sentences_with_its_cased_sample(name, shared, target):
    folder = shared / "data/cudf/bert_base_cased_sampled"
    text = [row.strip() for row in read_rows(shared / "data/cudf/test_sentences.txt")]
    theirs = tokenizers.BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
    rows = [encoding.ids for encoding in theirs.encode_batch(text, add_special_tokens=False)]
    result = subword_tokenize(text, folder / name, do_lower=False, backend=target.spec)
    assert lists(result) == flat(expected_windows(rows, 64, 48))


def assert_hugging_faces_ids(text, path, folder, target, lowercase=True):
    rows = their_ids(folder, text)
    result = subword_tokenize(text, path, 64, 64, lowercase, backend=target.spec)
    ids, mask, metadata = map(to_host, result)
    np.testing.assert_array_equal(ids[mask == 1], np.fromiter(chain(*rows), np.uint32))
    counts = np.bincount(metadata[::3], weights=mask.reshape(-1, 64).sum(axis=1))
    np.testing.assert_array_equal(counts, list(map(len, rows)))


@pytest.mark.parametrize("corpus", CORPORA)
def test_a_sample_of_each_corpus(corpus, shared, uncased_hash, target):
    text = read_rows(shared / f"corpus/{corpus}.txt")[::200]
    assert_hugging_faces_ids(text, uncased_hash, shared / "data/bert-base-uncased", target)


@pytest.mark.slow
@pytest.mark.parametrize("corpus", CORPORA)
def test_each_corpus(corpus, full_size, shared, uncased_hash, target):
    text = read_rows(shared / f"corpus/{corpus}.txt")[:: 1 if full_size else 20]
    assert_hugging_faces_ids(text, uncased_hash, shared / "data/bert-base-uncased", target)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "generator"), [(0, "current"), (2**31, "legacy")])
def test_a_cased_hash_file_of_any_seed(seed, generator, full_size, shared, target, tmp_path):
    folder = shared / "data/bert-base-cased"
    hash_vocab(folder / "vocab.txt", tmp_path / "hash.txt", seed=seed, generator=generator)
    text = read_rows(shared / "corpus/multilingual.txt")[:: 1 if full_size else 50]
    assert_hugging_faces_ids(text, tmp_path / "hash.txt", folder, target, lowercase=False)


@pytest.mark.slow
def test_a_vocabulary_too_large_for_a_hash_file(full_size, shared, target):
    folder = shared / "data/bert-base-multilingual-cased"
    text = read_rows(shared / "corpus/multilingual.txt")[:: 1 if full_size else 50]
    assert_hugging_faces_ids(text, folder / "vocab.txt", folder, target, lowercase=False)
