"""What is refused, and how files are found."""

import json
import re

import pytest

from tests.formats.bpe.support import (
    DIGITS,
    FOLDERS,
    LLAMA_TEMPLATE,
    NFC,
    TEXTS,
    byte_level,
    generic,
    model,
    named,
    roberta,
    sequence,
    split,
    two_files,
    typed,
    write,
)
from warppiece import Tokenizer
from warppiece.reference.bpe.patterns import PATTERNS

QWEN_3_5 = PATTERNS["qwen"].replace(r"\p{L}+", r"[\p{L}\p{M}]+")
DEEPSEEK = sequence(*split(r"\p{N}{1,3}")["pretokenizers"][:1], split(PATTERNS["qwen"]))


def load(name, **keywords):
    return Tokenizer.from_pretrained(name, backend="reference", **keywords)


def merging(*merges):
    return generic(model=model(merges=[["1", "2"], *merges]))


def processors(*steps):
    return generic(post_processor=sequence(*steps, key="processors"))


@pytest.mark.parametrize(
    ("files", "named_in_error"),
    [
        (generic(pre_tokenizer=split(QWEN_3_5)), f"pattern {QWEN_3_5} is not supported"),
        (named("Qwen2Tokenizer", pre_tokenizer=split(QWEN_3_5)), QWEN_3_5),
        (generic(pre_tokenizer=DEEPSEEK), r"pattern \p{N}{1,3} is not"),
        (generic(pre_tokenizer=None), "is absent"),
        (generic(pre_tokenizer=split(PATTERNS["qwen"], behavior="Removed")), "behavior Removed"),
        (generic(pre_tokenizer={"type": "Split", "pattern": {"String": " "}}), "the string ' '"),
        (generic(pre_tokenizer={"type": "Metaspace"}), "Metaspace: SentencePiece-style"),
        (generic(pre_tokenizer={"type": "Whitespace"}), "is Whitespace, but"),
        (generic(pre_tokenizer=sequence(byte_level(), DIGITS)), "is ByteLevel, Digits, but"),
        (generic(pre_tokenizer=sequence({"type": "Digits"}, byte_level())), "individual_digits"),
        (generic(pre_tokenizer=byte_level(regex=False)), "does not split text at all"),
        (
            generic(
                pre_tokenizer=sequence(split(PATTERNS["qwen"])["pretokenizers"][0], byte_level())
            ),
            "splits again",
        ),
        (generic(normalizer=sequence(NFC, {"type": "Lowercase"}, key="normalizers")), "Lowercase"),
        (generic(model=model(dropout=0.1)), "dropout '0.1'"),
        (generic(model=model(byte_fallback=True)), "byte_fallback: SentencePiece-style"),
        (generic(model=model(continuing_subword_prefix="##")), "continuing_subword_prefix '##'"),
        (generic(model=model(end_of_word_suffix="</w>")), "end_of_word_suffix '</w>'"),
        (generic(model={"type": "Unigram", "vocab": []}), "holds a Unigram model"),
        (generic(model=model("Ą", unk_token="<unk>")), "'<unk>' and no token for 1 byte(s)"),
        (generic(model=model(vocab=model()["vocab"] | {"zz": 0})), "'<s>' and 'zz' share the id 0"),
        (generic(model=model(vocab={"a": -1})), "'model.vocab.a' must be an id"),
        (generic(model=model(merges=None)), "'model.merges' must be a list"),
        (merging(["t", "qq"]), "merge 2: 't' cannot be merged with 'qq', since 'qq' is not"),
        (merging("q q"), "merge 2: 'q' cannot be merged with 'q', since 'qq' is not"),
        (merging(["t", 1]), "merge 2: a merge must be two pieces, not ['t', 1]"),
        (merging(["t", "h", "e"]), "merge 2: a merge must be two pieces"),
        (merging(None), "merge 2: a merge must be two pieces, not None"),
        (processors(LLAMA_TEMPLATE, byte_level()), "(TemplateProcessing, ByteLevel) is not"),
        (processors(byte_level(), roberta(False)), "(ByteLevel, RobertaProcessing) is not"),
        (named("CohereTokenizerFast"), "class CohereTokenizer, which is not supported"),
        (typed("qwen3_5", named("Qwen2Tokenizer")), "'qwen3_5' has a tokenizer class of its own"),
        (typed("deberta", two_files()), "'deberta' has a tokenizer class of its own"),
        (typed("modernbert", two_files()), "no other file says how its text is split"),
        (two_files() | {"merges.txt": ""}, "merges.txt is empty"),
        (two_files() | {"merges.txt": "#version: 0.2\n1 2\nq q\n"}, "merges.txt, line 3: 'q' "),
        (two_files() | {"merges.txt": "1 2\n\n1 2\n"}, "merges.txt, line 2: a merge must be two"),
        (two_files() | {"merges.txt": "1 2\nt"}, "merges.txt, line 2: a merge must be two"),
        (two_files() | {"merges.txt": "1 2\r1 2\r"}, "lines end in CR alone"),
        (two_files() | {"vocab.json": '{"a": 1,\n'}, "vocab.json, line 2"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_error_names_what_was_found(files, named_in_error, tmp_path):
    with pytest.raises(ValueError, match=re.escape(named_in_error)) as caught:
        load(write(tmp_path, files))
    assert str(tmp_path) in str(caught.value)
    assert "\n" not in str(caught.value)


def test_tokenizer_type_overrules_a_file_that_is_refused(tmp_path):
    forced = write(tmp_path / "a", generic(pre_tokenizer=split(QWEN_3_5)))
    plain = load(write(tmp_path / "b", FOLDERS["gpt2"]))
    assert dict(load(forced, tokenizer_type="gpt2")(TEXTS)) == dict(plain(TEXTS))
    with pytest.raises(ValueError, match="'tokenizer_type' must be 'gpt2'"):
        load(forced, tokenizer_type="bert")


def test_a_keyword_of_the_other_model_is_refused(vocab, tmp_path):
    with pytest.raises(TypeError, match="'do_lower_case' for BPE"):
        load(write(tmp_path, FOLDERS["gpt2"]), do_lower_case=True)
    with pytest.raises(TypeError, match="'add_prefix_space' for WordPiece"):
        load(vocab, add_prefix_space=True)


def test_either_of_the_two_files_leads_to_the_other(tmp_path):
    files = two_files()
    files["merges.txt"] = "\ufeff" + files["merges.txt"].replace("\n", " \r\n") + "\r\n"
    folder = write(tmp_path / "a", files)
    plain = load(write(tmp_path / "b", FOLDERS["gpt2"]), split_special_tokens=True)
    for name in ("", "vocab.json", "merges.txt"):
        assert dict(load(folder / name, split_special_tokens=True)(TEXTS)) == dict(plain(TEXTS))
    (folder / "merges.txt").unlink()
    with pytest.raises(FileNotFoundError, match=r"needs a merges\.txt beside it"):
        load(folder / "vocab.json")
    with pytest.raises(FileNotFoundError, match=r"nor vocab\.json with merges\.txt"):
        load(folder)


@pytest.mark.parametrize("name", ["other.json", "vocab.json"])
def test_a_lone_tokenizer_json_rules(name, tmp_path):
    folder = write(tmp_path / "a", FOLDERS["llama 3"])
    lone = write(tmp_path / "b", {name: FOLDERS["llama 3"]["tokenizer.json"]})
    assert dict(load(lone / name)(TEXTS)) == dict(load(folder)(TEXTS))


def test_another_decoder_is_refused_when_it_is_used(tmp_path):
    tok = load(write(tmp_path, generic(decoder={"type": "Fuse"})))
    with pytest.raises(ValueError, match="a Fuse decoder"):
        tok.decode(tok.encode("a"))
    tok.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "tokenizer.json").read_bytes())["decoder"] == {"type": "Fuse"}


def test_a_backend_with_no_kernel_for_bpe_says_so(tmp_path):
    with pytest.raises(RuntimeError, match="no kernel for a 'bpe' model"):
        Tokenizer.from_pretrained(write(tmp_path, FOLDERS["gpt2"]), backend="tests.plugins:Lengths")
