"""Programs written against release f899cd2 keep working."""

import json
import pickle
from importlib import import_module
from importlib.util import find_spec

import pytest

from tests.release import surface
from tests.tiny import run_python
from warppiece import Backend, SubwordTokenizer, Tokenizer
from warppiece._cli import main
from warppiece._corpus.summary import Summary
from warppiece.implementations.cpu.backend import CpuBackend

ROWS = ["Hello, worlds", "", "Café 中 [MASK] ☃"]
IDS = [[2, 5, 9, 6, 7, 3], [2, 3], [2, 8, 10, 4, 1, 3]]
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(old, new):
    """How a call that `old` took could go wrong with the parameters `new`."""
    found = [f"{each} has gone or changed" for each in old if each not in new]
    was, now = ([name for name, kind, _ in each if kind in BY_POSITION] for each in (old, new))
    if now[: len(was)] != was:
        found.append(f"the order was {was}")
    added = [each for each in new if each not in old and not each[1].startswith("VAR")]
    return found + [f"{name} is required" for name, _, default in added if default == "required"]


def test_every_name_argument_and_flag_is_still_there(release, tmp_path):
    old = json.loads((release / "surface.json").read_text())
    new = surface.describe("vocab.txt", tmp_path)
    assert len(old) == 200
    assert old.keys() - new.keys() == set()
    problems = {name: breaks(old[name], new[name]) for name in old if old[name] is not None}
    assert {name: found for name, found in problems.items() if found} == {}


def test_the_comparison_sees_each_kind_of_break():
    a, b = ["a", BY_POSITION[1], "required"], ["b", BY_POSITION[1], "1"]
    assert not breaks([a], [a, b])
    for new in ([a], [b, a], [a, [*b[:2], "2"]], [a, b, ["c", "KEYWORD_ONLY", "required"]]):
        assert breaks([a, b], new)


@pytest.mark.parametrize(
    "path",
    [
        "implementations.cpu.backend:CpuBackend",
        "implementations.cupy.backend:CupyBackend",
        "implementations.numba.backend:NumbaBackend",
        "implementations.triton.backend:TritonBackend",
        "implementations.reference.backend:ReferenceBackend",
        "harness.emulators.backends:EmulatedCupyBackend",
        "harness.emulators.numba.backends:EmulatedNumbaBackend",
        "harness.emulators.triton_backend:EmulatedTritonBackend",
        "harness.ladder.thread_rows:NaiveCupyBackend",
        "harness.ladder.thread_rows:NaiveNumbaBackend",
    ],
)
def test_the_backends_are_where_they_were(path):
    module, name = path.split(":")
    assert issubclass(getattr(import_module(f"warppiece.{module}"), name), Backend)


def test_a_backend_can_be_made_by_hand():
    from warppiece import Text
    from warppiece.implementations.tables import Tables
    from warppiece.reference.tokenizer import ReferenceTokenizer
    from warppiece.reference.vocabulary import TextRules, Vocabulary

    tables = Tables(Vocabulary({"[UNK]": 0, "A": 1}, 0, TextRules(lowercase=False)), seed=3)
    assert CpuBackend(tables).encode(Text(b"A a", [0, 3])).to_lists() == [[1, 0]]
    assert [token.id for token in ReferenceTokenizer(tables.vocabulary).encode("A a")] == [1, 0]


@pytest.fixture
def plugin(release, monkeypatch):
    monkeypatch.syspath_prepend(release)
    monkeypatch.setenv("PYTHONPATH", str(release), prepend=":")
    return "regex_backend:RegexBackend"


def test_its_example_plugin_serves_every_call(plugin):
    tok = Tokenizer.from_pretrained("vocab.txt", backend=plugin)
    out = tok.encode_ragged(ROWS)
    assert (out.to_lists(), out.backend) == (IDS, "regex")
    batch = tok(ROWS[0], "a", padding="max_length", max_length=9, return_offsets_mapping=True)
    assert batch["input_ids"] == [2, 5, 9, 6, 7, 3, 11, 3, 0]
    assert batch["offset_mapping"][:5] == [(0, 0), (0, 5), (5, 6), (7, 12), (12, 13)]
    cudf = SubwordTokenizer("hash.txt", backend=plugin)(ROWS, 6, 3, truncation=True)
    assert cudf["input_ids"].tolist() == [IDS[0], [2, 3, 0, 0, 0, 0], IDS[2]]


def test_its_example_plugin_can_be_fuzzed(plugin, capsys):
    options = ["--batches=40", "--max-rows=200", "--workers=1"]
    assert main(["fuzz", f"--backend={plugin}", *options]) == 0
    assert "findings: 0" in capsys.readouterr().out


def test_a_module_that_moved_is_still_a_module():
    import warppiece.implementations.tables
    import warppiece.reference.vocabulary

    assert warppiece.implementations.tables.MAX_ID == 1_999_999
    assert warppiece.reference.vocabulary.Vocabulary({"a": 0}, 0).unknown_id == 0
    assert "TextRules" in warppiece.reference.vocabulary.__all__
    assert find_spec("warppiece.harness.ladder.thread_rows")


class Sevens(CpuBackend):
    def encode(self, text, *, spans=False):
        out = super().encode(text, spans=spans)
        out.ids[:] = 7
        return out


def test_a_subclass_of_a_backend_has_its_own_encode_called(release):
    tokenizer = Tokenizer.from_pretrained("vocab.txt", backend=f"{__name__}:Sevens")
    assert tokenizer.encode_ragged(["hello"], add_special_tokens=False).to_lists() == [[7]]


def test_a_summary_without_the_later_fields_still_prints():
    summary = Summary(rows=2)
    del summary.columns
    assert str(pickle.loads(pickle.dumps(summary))).startswith("2 rows")


def test_a_progress_bar_leaves_the_start_method_open(release, tmp_path):
    program = f"""if True:
        import multiprocessing, os, threading, warppiece
        os.chdir({str(release)!r})
        warppiece.encode_files("vocab.txt", {str(tmp_path / "o.npy")!r}, "vocab.txt", progress=True)
        multiprocessing.set_start_method("spawn")
        print([thread.name for thread in threading.enumerate() if "tqdm" in thread.name])
    """
    assert run_python("-c", program).stdout == "[]\n"
