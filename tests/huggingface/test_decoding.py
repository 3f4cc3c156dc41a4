"""Jobs that the compiled decoder takes, against transformers and against the plain decoder."""

import copy
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Barrier

import numpy as np
import pytest
import torch

from tests.formats.bpe import support as bpe
from tests.huggingface.folders import FOLDERS, config, generic
from tests.huggingface.twins import added_token_class, load_both
from tests.tiny import PIECES, ids, run_python, save
from warppiece import Ragged, Tokenizer
from warppiece._huggingface.decoder import FEWEST_IDS, Decoder
from warppiece.harness.timing.texts import as_ragged
from warppiece.implementations.decoding.host import compiled
from warppiece.reference.bpe.alphabet import spell

OPTIONS = [
    {"skip_special_tokens": skip, "clean_up_tokenization_spaces": clean}
    for skip, clean in product((False, True), repeat=2)
]
MARKS = [*".?!'ntms", "ve", "re", "n't", "'m", "'s", "'ve", "'re", "##", "##.", "##'", "## ."]
MARKS += ["do not", "a ' b", " x", "@@"]
ADDED = ["two  words .", "Café", "\0", "😀Ġ", "##z", "long" * 30]
WORDPIECE = FOLDERS | {
    "marks": {"vocab": [*PIECES, *MARKS]} | config(),
    "no decoder": generic(decoder=None),
    "another prefix": generic(decoder={"type": "WordPiece", "prefix": "@@", "cleanup": False}),
}
SOME_BPE = ["gpt2", "roberta", "qwen", "modernbert", "stripping", "line ends in the pattern"]
MANY = 5000


def ready(tokenizer):
    """It has had work enough for the kernel to take over."""
    compiled.load(True)
    tokenizer.decode(np.zeros(len(tokenizer) + MANY, np.int32))
    return tokenizer


def by_kernel(call, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Decoder, "text")
        return call(*arguments, **options)


def by_python(call, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Decoder, "takes", lambda *_: False)
        return call(*arguments, **options)


def random_rows(pool, count=200):
    rng = random.Random(0)
    return [rng.choices(pool, k=rng.choice([0, 1, 2, 5, 40])) for _ in range(count)]


def assert_all_agree(ours, theirs, rows):
    ready(ours)
    for options in OPTIONS:
        expected = by_python(ours.batch_decode, rows, **options)
        assert theirs is None or theirs.batch_decode(rows, **options) == expected
        assert by_kernel(ours.batch_decode, rows, **options) == expected


def assert_agree_as_tokens_are_added(ours, theirs):
    for tokens, special in (([], False), (ADDED, False), (["<Extra>", "x"], True)):
        for each in (ours, theirs):
            each.add_tokens([added_token_class(each)(token, special=special) for token in tokens])
        pool = [*range(max(ours.get_vocab().values()) + 3), 2**31, 2**32 - 1]
        pool += list(ours.added_tokens_decoder) * (len(pool) // 50)
        assert_all_agree(ours, theirs, [*random_rows(pool), *([id_] for id_ in pool)])


@pytest.mark.parametrize("case", WORDPIECE)
def test_wordpiece(case, tmp_path):
    assert_agree_as_tokens_are_added(*load_both(save(tmp_path, **WORDPIECE[case])))


@pytest.mark.parametrize("case", SOME_BPE)
def test_bpe(case, tmp_path):
    assert_agree_as_tokens_are_added(*load_both(bpe.write(tmp_path, bpe.FOLDERS[case])))


def test_ids_with_gaps_between_them():
    ours = Tokenizer.from_tiktoken(bpe.encoding(), backend="reference")
    assert_all_agree(ours, None, random_rows(range(len(ours) - 5, len(ours) + 12)))


def test_one_clean_up_may_lead_to_another(tmp_path):
    ours, theirs = load_both(save(tmp_path, **WORDPIECE["marks"]))
    pool = ours.convert_tokens_to_ids([*MARKS, *"''''", "[SEP]"])
    assert_all_agree(ours, theirs, random_rows(pool, 1000))
    ours.clean_up_tokenization_spaces = True
    rows = [ours.convert_tokens_to_ids(["x", "n", "'", "t"])] * FEWEST_IDS
    assert by_kernel(ours.batch_decode, rows) == ["xn't"] * FEWEST_IDS


def test_bytes_that_are_not_utf8_are_replaced_within_their_row(tmp_path):
    ours, theirs = load_both(bpe.write(tmp_path, bpe.FOLDERS["gpt2"]))
    edges = bytes.fromhex("41 80 8f 90 9f a0 bf c0 c2 e0 e1 ed f0 f1 f4 f5 ff")
    pool = ours.convert_tokens_to_ids(list(spell(edges)))
    assert_all_agree(ours, theirs, [*map(list, product(pool, repeat=3)), *random_rows(pool)])


@pytest.mark.parametrize("name", ["bert-base-uncased", "gpt2"])
def test_real_models(name, shared):
    ours, theirs = load_both(shared / "data" / name)
    rows = random_rows(range(len(ours)))
    for corpus in ("english", "multilingual"):
        lines = (shared / "corpus" / f"{corpus}.txt").read_text("utf-8").splitlines()
        rows += theirs(lines[::200], verbose=False)["input_ids"]
    assert_all_agree(ours, theirs, [*rows, list(range(len(ours)))])


@pytest.fixture(scope="module")
def tok(vocab):
    return ready(Tokenizer.from_pretrained(vocab, backend="reference"))


GRID = np.random.default_rng(0).integers(0, len(PIECES) + 2, (6, 2 * FEWEST_IDS))
FORMS = {
    **{kind: lambda grid, kind=kind: grid.astype(kind) for kind in ("i1", "u2", "i4", ">i4", "u8")},
    "int64": np.array,
    "by columns": np.asfortranarray,
    "strided": lambda grid: grid.astype(np.int32).repeat(2, axis=-1)[..., ::2],
    "read-only": lambda grid: np.broadcast_to(grid.astype(np.int32), grid.shape),
    "objects": lambda grid: grid.astype(object),
    "torch": torch.tensor,
    "tuple": tuple,
    "list of arrays": list,
    "list of tensors": lambda grid: list(torch.tensor(grid)),
    "mapping": lambda grid: {"input_ids": grid},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_ids(tok, form):
    expected = by_python(tok.decode, GRID.tolist())
    assert by_kernel(tok.decode, FORMS[form](GRID)) == expected
    assert by_kernel(tok.batch_decode, FORMS[form](GRID)) == expected
    assert by_kernel(tok.decode, FORMS[form](GRID[0])) == expected[0]
    assert by_kernel(tok.batch_decode, FORMS[form](GRID[0])) == expected[:1]


def test_rows_that_are_only_iterable(tok):
    rows = [GRID[0].tolist(), range(5, 7), iter([5]), [True]]
    assert tok.batch_decode(rows)[1:] == ["hello world", "hello", "[UNK]"]


@pytest.mark.parametrize("copies", [0, 1, 100])
def test_a_ragged(tok, copies):
    ragged = tok.encode_ragged(["Hello worlds", "", "x, 中文"] * copies)
    expected = ["hello worlds", "", "x, 中 文"] * copies
    assert tok.batch_decode(ragged, True) == tok.decode(ragged, True) == expected
    assert tok.batch_decode(ragged) == by_python(tok.batch_decode, ragged.to_lists())


def test_a_ragged_need_not_use_all_its_ids(tok):
    ragged = Ragged(np.array(ids("x hello ##s world") * FEWEST_IDS), np.array([1, 3, 3, 4]))
    assert by_kernel(tok.batch_decode, ragged) == ["hellos", "", "world"]


def test_ids_on_a_gpu(tok, cupy):
    expected = by_python(tok.decode, GRID.tolist())
    ragged = as_ragged(GRID.tolist())
    on_gpu = Ragged(cupy.asarray(ragged.ids), cupy.asarray(ragged.offsets))
    for given in (on_gpu, cupy.asarray(GRID), cupy.asarray(GRID, order="F")):
        assert by_kernel(tok.batch_decode, given) == expected


def with_last(value, kind=None):
    grid = GRID.astype(kind or object)
    grid[-1, -1] = value
    return grid if kind else grid.tolist()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (with_last(-100), OverflowError, "-100 cannot be a token id; replace"),
        (with_last(-100, "i4"), OverflowError, "-100 cannot be a token id; replace"),
        (torch.tensor(with_last(-1)), OverflowError, "-1 cannot be a token id"),
        (as_ragged(with_last(-1)), OverflowError, "-1 cannot be a token id"),
        (with_last(2**32), OverflowError, "4294967296 cannot"),
        (with_last(2**32, "i8"), OverflowError, "4294967296 cannot"),
        (with_last(2**63, "u8"), OverflowError, "9223372036854775808 cannot"),
        (with_last(5.0), TypeError, "a flat row of integers.*float"),
        (with_last(5.0, "f4"), TypeError, "a flat row of integers.*float"),
        (torch.tensor(GRID).bfloat16(), TypeError, "a flat row of integers.*float"),
        (Ragged(np.ones(99), np.array([0, 99])), TypeError, "a flat row of integers.*float"),
        (Ragged(GRID.T, np.array([0, 99])), TypeError, "a flat row of integers.*list"),
        (with_last(None), TypeError, "NoneType"),
        (np.ma.masked_equal(GRID, 5), TypeError, "NoneType"),
        (GRID[None], TypeError, "a flat row of integers.*list"),
        ([GRID[0], [5, torch.tensor([5])]], TypeError, "a flat row of integers.*list"),
        ([GRID[0], "ab"], TypeError, "not str"),
        ([GRID[0], 5], TypeError, "not iterable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_ids_are_refused_as_in_a_small_job(tok, given, error, message):
    with pytest.raises(error, match=message):
        tok.batch_decode(given)


@pytest.mark.parametrize("size", [3, MANY])
def test_bad_offsets_are_refused(tok, size):
    for offsets in ([], [-1, 2], [0, 2, 1, size], [0, size + 1], [0, 2**63 - 1, -(2**63), 0]):
        with pytest.raises(ValueError, match="offsets of a Ragged must ascend"):
            tok.decode(Ragged(np.zeros(size, np.int32), np.array(offsets, np.int64)))


def test_another_decoder_is_refused_in_a_large_job(tmp_path):
    fuse = {"decoder": {"type": "Fuse"}}
    for folder in (
        save(tmp_path, **generic(**fuse)),
        bpe.write(tmp_path / "b", bpe.generic(**fuse)),
    ):
        with pytest.raises(ValueError, match="a Fuse decoder"):
            by_kernel(ready, Tokenizer.from_pretrained(folder, backend="reference"))


def test_copies_decode_alike_and_a_pickle_holds_no_table(tok, vocab):
    pickled = pickle.dumps(tok)
    assert pickled == pickle.dumps(Tokenizer.from_pretrained(vocab, backend="reference"))
    for other in (ready(pickle.loads(pickled)), copy.deepcopy(tok)):
        assert by_kernel(other.batch_decode, GRID) == by_python(tok.batch_decode, GRID)


def test_threads_may_all_be_first(tok, vocab):
    fresh, start = Tokenizer.from_pretrained(vocab, backend="reference"), Barrier(6)
    jobs = [np.tile(row, (100, 1)) for row in GRID]

    def work(job):
        start.wait()
        return fresh.batch_decode(job)

    with ThreadPoolExecutor(len(jobs)) as pool:
        found = by_kernel(lambda: list(pool.map(work, jobs)))
    assert found == [by_python(tok.batch_decode, job) for job in jobs]


def test_a_large_vocabulary_gets_its_table_only_after_as_much_work(tmp_path):
    compiled.load(True)
    pieces = [*PIECES, *map(str, range(2 * MANY))]
    tok = Tokenizer.from_pretrained(save(tmp_path, pieces, **config()), backend="reference")
    has_table = []
    for count in (*[1000] * 20, MANY, MANY, MANY):
        tok.decode([5] * count)
        has_table.append("_table" in vars(tok._state.decoder))
    assert has_table == [False] * 22 + [True]


LOADS_NUMBA = """
import sys
from warppiece import Tokenizer
tok = Tokenizer.from_pretrained(sys.argv[1], backend="reference")
for rows in (1, 500, 60_000):
    assert tok.batch_decode([[5, 7] * 5] * rows) == [" ".join(["hellos"] * 5)] * rows
    print("numba" in sys.modules)
"""


@pytest.mark.parametrize(("forbidden", "last"), [("0", "True"), ("1", "False")])
def test_only_a_large_job_loads_numba_and_none_needs_it(vocab, forbidden, last):
    done = run_python("-c", LOADS_NUMBA, vocab, env={"NUMBA_DISABLE_JIT": forbidden})
    assert done.stdout.split() == ["False", "False", last], done.stderr
