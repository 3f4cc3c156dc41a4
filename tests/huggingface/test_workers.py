"""Where tokenizers live: in pickles, in worker processes and in threads."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.huggingface.folders import FOLDERS
from tests.huggingface.twins import behaviour
from tests.tiny import PIECES, ids, run_python, save
from warppiece import AddedToken, Tokenizer
from warppiece._huggingface import pickling


@pytest.mark.parametrize("case", FOLDERS)
def test_a_pickle_keeps_everything(case, tmp_path):
    original = Tokenizer.from_pretrained(save(tmp_path, **FOLDERS[case]), backend="reference")
    original.add_tokens(["a\nb", AddedToken("<M>", rstrip=True, normalized=False)])
    original.truncation_side = "left"
    pickled = pickle.dumps(original)
    restored = pickle.loads(pickled)
    assert restored._state.description == original._state.description
    assert behaviour(restored) == behaviour(original)
    assert pickle.dumps(restored) == pickle.dumps(original) == pickled


@pytest.mark.parametrize("name", ["bert-base-uncased", "bert-base-multilingual-cased"])
def test_a_pickle_is_under_half_of_vocab_txt(name, shared):
    folder = shared / "data" / name
    size = len(pickle.dumps(Tokenizer.from_pretrained(folder)))
    assert size < (folder / "vocab.txt").stat().st_size / 2


def test_every_change_shows_in_the_pickle(tokenizer):
    copies = [copy.copy(tokenizer) for _ in range(4)]
    copies[0].add_tokens("<new>")
    copies[1].add_tokens(AddedToken("<new>", lstrip=True))
    copies[2].padding_side = "left"
    copies[3].pad_token = "[SEP]"
    assert len(set(map(pickle.dumps, [tokenizer, *copies]))) == 5


PRINT_A_PICKLE = """
import pickle, sys
from warppiece import Tokenizer
tokenizer = Tokenizer.from_pretrained(sys.argv[1], backend="reference")
tokenizer.add_tokens(["<b>", "<a>", "<c>"])
if sys.argv[2] == "used":
    tokenizer.decode(tokenizer.encode("hello <a>", split_special_tokens=True))
print(pickle.dumps(tokenizer).hex())
"""


def test_a_pickle_is_the_same_in_any_process(vocab):
    fresh = run_python("-c", PRINT_A_PICKLE, vocab, "fresh", env={"PYTHONHASHSEED": "1"})
    used = run_python("-c", PRINT_A_PICKLE, vocab, "used", env={"PYTHONHASHSEED": "2"})
    assert fresh.stdout == used.stdout
    assert len(pickle.loads(bytes.fromhex(used.stdout))) == len(PIECES) + 3


def test_a_pickle_of_another_format_is_refused(tokenizer, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(pickling, "VERSION", 99)
        pickled = pickle.dumps(tokenizer)
    with pytest.raises(ValueError, match=r"pickled in format 99.*save_pretrained"):
        pickle.loads(pickled)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_shares_the_tables_but_not_its_changes(duplicate, tokenizer):
    twin = duplicate(tokenizer)
    assert twin._encoder is tokenizer._encoder
    twin.add_tokens("<new>")
    assert (len(twin), len(tokenizer)) == (len(PIECES) + 1, len(PIECES))


@pytest.mark.parametrize(
    "job", ["fork", *(pytest.param(job, marks=pytest.mark.slow) for job in ("spawn", "datasets"))]
)
def test_worker_processes(job, vocab, tmp_path):
    """In a fresh interpreter, as one that has run other tests is in no known state to fork."""
    result = run_python("-m", "tests.huggingface.worker_jobs", job, vocab, tmp_path)
    assert result.stdout == "the workers agree\n", result.stderr


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("restless_threads")
def test_threads_with_different_options(vocab):
    tokenizer = Tokenizer.from_pretrained(vocab, backend="cpu")
    texts = ["hello worlds, " * 9, "x"]

    def call(length):
        side = "left" if length % 2 else "right"
        out = tokenizer(texts, truncation=True, max_length=length, padding=True, padding_side=side)
        return dict(out), out.word_ids(1), tokenizer.batch_decode(out["input_ids"])

    lengths = [*range(3, 30)] * 4
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(call, lengths))  # first, so that they race to build the tables
    assert together == list(map(call, lengths))


@pytest.mark.usefixtures("restless_threads")
@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_threads_that_encode_while_tokens_are_added(backend, vocab):
    tokenizer = Tokenizer.from_pretrained(vocab, backend=backend)
    words = [f"new{number:02}" for number in range(24)]

    def work(word):
        assert tokenizer.add_tokens(word) == 1
        tokenizer.padding_side = "left"
        return tokenizer([words, words], is_split_into_words=True, add_special_tokens=False)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, words))
    final = tokenizer.convert_tokens_to_ids(words)
    assert sorted(final) == list(range(len(PIECES), len(PIECES) + len(words)))
    for own_id, out in zip(final, results, strict=True):
        # A call sees the tokens up to some moment after its own was added, and none later.
        newest = max(out["input_ids"][0])
        assert newest >= own_id
        expected = [id_ if id_ <= newest else ids("[UNK]")[0] for id_ in final]
        assert out["input_ids"] == [expected, expected]


@pytest.mark.usefixtures("restless_threads")
def test_no_threads_change_is_lost(tokenizer):
    twin = copy.copy(tokenizer)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(twin.add_tokens, map(str, range(400)))) == 400
    assert len(twin) == len(PIECES) + 400
