"""The `hash_file` argument: which kind it is, its errors, and the function's cache."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cudf.support import CLS, ID, PIECES, SEP, UNK, bare_ids, lists, write_vocab
from warppiece import SubwordTokenizer, Tokenizer, hash_vocab, subword_tokenize
from warppiece._cudf import model

BOTH = pytest.mark.parametrize(
    "use",
    [SubwordTokenizer, lambda path, **keywords: subword_tokenize(["a"], path, **keywords)],
    ids=["class", "function"],
)


def first_id(path, word="a", **keywords):
    return subword_tokenize([word], path, backend="reference", **keywords)[0][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_the_content_tells_the_kind(encoding, line_end, either_file, tmp_path):
    content = either_file.read_text("utf-8").replace("\n", line_end)
    for name in ("vocab.txt", "hash.txt"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        tokenizer = SubwordTokenizer(str(tmp_path / name), backend="reference")
        ids, _, _ = lists(tokenizer(["3 a ?"], 5, 1, truncation=True))
        assert ids == [[CLS, 3, ID["a"], UNK, SEP]]


def test_a_hash_file_cut_anywhere_is_refused(hash_file, tmp_path):
    content = hash_file.read_bytes()
    for size in range(len(content) - 1):
        (tmp_path / "vocab.txt").write_bytes(content[:size])
        with pytest.raises((ValueError, RuntimeError), match=r"vocab.txt, line \d+: "):
            SubwordTokenizer(tmp_path / "vocab.txt")


def test_text_after_a_hash_file_does_not_make_it_a_vocabulary(hash_file, tmp_path):
    (tmp_path / "hash.txt").write_bytes(hash_file.read_bytes() + b"[UNK]\n")
    assert first_id(tmp_path / "hash.txt") == ID["a"]


@BOTH
@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        ("", ValueError, "line 1: the file is empty"),
        ("[PAD]\n<unk>\na\n", ValueError, r"line 1: .* no line is \[UNK\]"),
        ('{"vocab": {"[UNK]": 0}}', ValueError, r"line 1: .* no line is \[UNK\]"),
        ("1\n2\n3\n4\n5\n", RuntimeError, r"line 4: no space.* no line is \[UNK\]"),
        ("1\n2\n1\n2 0\n1\n0\n0\n0\n0\n", ValueError, "line 4: .* outside the table of 1 slots$"),
        ("1\n2\n99999999999\n1 0\n", ValueError, "line 3: .* over the limit"),
    ],
)
def test_a_file_of_neither_kind(use, content, error, message, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(error, match=message):
        use(tmp_path / "file")


def test_a_file_given_to_the_wrong_call_is_named_for_what_it_is(hash_file, tmp_path):
    (tmp_path / "vocab.txt").write_bytes(hash_file.read_bytes())
    for name in (hash_file, tmp_path):
        with pytest.raises(ValueError, match=r"is a cuDF hash file, which only .*SubwordTokenizer"):
            Tokenizer.from_pretrained(name)
    with pytest.raises(ValueError, match="is a cuDF hash file already"):
        hash_vocab(hash_file, tmp_path / "again.txt")
    (tmp_path / "tokenizer.json").write_text('{"model": {"vocab": {"[UNK]": 0}}}')
    with pytest.raises(ValueError, match=r"a tokenizer\.json is for warppiece\.Tokenizer"):
        SubwordTokenizer(tmp_path / "tokenizer.json")


@BOTH
def test_what_is_not_a_file(use, tmp_path):
    with pytest.raises(RuntimeError, match=r"cannot read .*missing: No such file"):
        use(tmp_path / "missing")
    with pytest.raises(RuntimeError, match="is a folder"):
        use(tmp_path)
    for path in (None, 0, ["[UNK]"]):
        with pytest.raises(TypeError, match="hash_file must be a str or a path"):
            use(path)


@BOTH
def test_an_unknown_backend(use, hash_file):
    with pytest.raises(ValueError, match="there is no backend 'gpu'"):
        use(hash_file, backend="gpu")


@pytest.mark.parametrize("hashed", [False, True], ids=["vocab.txt", "hash file"])
def test_lower_casing_a_cased_vocabulary_by_default_warns(hashed, tmp_path):
    names = [first + second for first in "ABCDEFGHIJK" for second in "abcdefghijk"]
    path = write_vocab(tmp_path / "vocab.txt", PIECES + names)
    if hashed:
        hash_vocab(path, path := tmp_path / "hash.txt")
    with pytest.warns(UserWarning, match="capital letters.*set do_lower_case$") as by_class:
        assert bare_ids(SubwordTokenizer(path, backend="reference"), ["A"]) == [[ID["a"]]]
    with pytest.warns(UserWarning, match="capital letters.*set do_lower$") as by_function:
        assert first_id(path, "A") == ID["a"]
    assert by_class[0].filename == by_function[0].filename == __file__
    for choice, piece in ((True, "a"), (False, "A")):
        assert bare_ids(SubwordTokenizer(path, choice, backend="reference"), ["A"]) == [[ID[piece]]]
        assert first_id(path, "A", do_lower=choice) == ID[piece]


def test_a_vocabulary_needs_cls_and_sep_only_to_add_them(tmp_path):
    path = write_vocab(tmp_path / "vocab.txt", ["[UNK]", "[CLS]", "a"])
    tokenizer = SubwordTokenizer(path, backend="reference")
    assert bare_ids(tokenizer, ["a b"]) == [[2, 0]]
    with pytest.raises(ValueError, match=r"lacks \[CLS\] or \[SEP\]"):
        tokenizer(["a"], 4, 1, truncation=True)


def test_a_hash_files_last_three_ids_are_used(vocab_file, target, tmp_path):
    hash_vocab(vocab_file, tmp_path / "hash.txt", unk_tok="9", first_token="8", sep_token="7")
    tokenizer = SubwordTokenizer(tmp_path / "hash.txt", backend=target.spec)
    assert lists(tokenizer(["? [CLS]"], 4, 1, truncation=True))[0] == [[8, 9, CLS, 7]]


def test_a_pickled_tokenizer_needs_no_file(either_file, target, tmp_path):
    (tmp_path / "file").write_bytes(either_file.read_bytes())
    original = SubwordTokenizer(tmp_path / "file", do_lower_case=False, backend=target.spec)
    before = lists(original(["A [MASK]"], 4, 1, truncation=True))
    (tmp_path / "file").unlink()
    copy = pickle.loads(pickle.dumps(original))
    assert (copy.backend, copy.do_lower_case) == (target.backend_class.name, False)
    assert lists(copy(["A [MASK]"], 4, 1, truncation=True)) == before
    assert before[0] == [[CLS, ID["A"], ID["[MASK]"], SEP]]


@pytest.fixture
def reads(monkeypatch):
    """The paths that have been read."""
    paths, read_text = [], model.read_text
    monkeypatch.setattr(model, "read_text", lambda path: paths.append(path) or read_text(path))
    return paths


def test_the_function_reads_a_file_once_for_each_setting(reads, tmp_path):
    path = write_vocab(tmp_path / "vocab.txt")
    for spelling in (path, str(path), path):
        assert first_id(spelling, "A") == ID["a"]
        assert first_id(spelling, "A", do_lower=False) == ID["A"]
    assert len(reads) == 2


def test_the_function_forgets_the_least_recent_file(reads, tmp_path):
    paths = [write_vocab(tmp_path / f"{index}.txt") for index in range(model.CACHED_MODELS + 1)]
    for path in [*paths, paths[-1], paths[0]]:
        first_id(path)
    assert reads == list(map(str, [*paths, paths[0]]))


def test_the_function_notices_a_rewrite_of_the_same_size_and_date(tmp_path):
    path = tmp_path / "vocab.txt"
    for shift in range(5):
        pieces = PIECES[shift:] + PIECES[:shift]
        os.utime(write_vocab(path, pieces), (0, 0))
        assert first_id(path) == pieces.index("a")
    path.unlink()
    with pytest.raises(RuntimeError, match="cannot read"):
        first_id(path)


def test_a_relative_path_follows_the_working_folder(tmp_path, monkeypatch):
    for name, pieces in (("one", ["[UNK]", "a"]), ("two", ["a", "[UNK]"])):
        (tmp_path / name).mkdir()
        write_vocab(tmp_path / name / "vocab.txt", pieces)
        monkeypatch.chdir(tmp_path / name)
        assert first_id("vocab.txt") == pieces.index("a")


def test_threads_share_the_cache(target, tmp_path):
    paths = [write_vocab(tmp_path / f"{n}.txt", PIECES[n:]) for n in range(2)]

    def tokenize(call):
        return lists(subword_tokenize(["a"], paths[call % 2], 1, 1, backend=target.spec))[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenize, range(40))) == [[ID["a"]], [ID["a"] - 1]] * 20
