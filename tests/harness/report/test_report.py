"""What the report says, given records whose figures are known."""

import re
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.conftest import ROOT
from tests.harness.report import invented
from warppiece.harness.report import units
from warppiece.harness.report.build import EXCERPT_END, EXCERPT_START, build_report
from warppiece.harness.timing.contenders import (
    BPE_PEERS,
    DATASETS,
    GIGATOKEN,
    PEERS,
    current_sources,
)
from warppiece.harness.timing.record import FAILED, GENERATED_TEXT, SKIPPED, WRONG, Key

FASTEST = Key("device_text", "english", "", "cupy")


@pytest.fixture
def record():
    return invented.benchmarks()


@pytest.fixture
def build(tmp_path):
    return lambda *records, **sources: build_report(
        invented.write(tmp_path, *records), invented.SOURCES | sources
    )


@pytest.fixture
def markdown(build):
    return lambda *records, **sources: build(*records, **sources).files["report.md"]


def part(text, title):
    return text.partition(f"\n## {title}\n")[2].partition("\n## ")[0].replace("\\_", "_")


def test_it_opens_with_what_warppiece_is_and_both_kernels_in_each_language(markdown, record):
    record.add(invented.row("device_text", "mine:Kernel", "logs", size=10**9, seconds=0.05))
    opening = markdown(invented.with_workbench(record)).partition("\n## ")[0]
    assert opening.splitlines()[2].startswith("warppiece is a tokenizer")
    assert "| GB/s | CUDA C++ | Numba CUDA | Triton | Kernel |" in opening
    assert "| logs | 200 | 160 (80%) | 66.7 (33%) | 20.0 (10%) |" in opening
    assert "gpt2** |  |  |  |  |\n| english | 80.0 | 72.0 (90%) | 48.0 (60%) | – |" in opening


def test_what_was_learned_follows_the_records(markdown, record):
    assert "idea" not in part(markdown(record), "What was learned")
    text = markdown(invented.with_workbench(record), invented.profile_record())
    learned = part(text, "What was learned")
    for said in (
        "Numba CUDA reaches 80% on WordPiece and 90% on BPE with gpt2; Triton reaches 33%",
        "Without them it reaches 20% on WordPiece.",
        "the naive one is 1.50× as fast as in ordinary Numba",
        "Of 2 ideas in the BPE kernel, the best is one lookup for a whole word: without that, 45% "
        "of the speed is left. On every text, 1 of them bought under 2%.",
        "takes 80% of the GPU's time, with 20 of a warp's 32 lanes at work. It leans most on L1 "
        "and shared memory (80%) and issue slots (70%). Memory is 10% busy.",
        "8% to 20% of the memory limit, which is the speed",
    ):
        assert said in learned
    assert "| one lookup for a whole word | 45% | 45% | 45% |" in text
    assert "| lines of code | – | 1,635 | – | – |" in text
    assert "| REFILL_LANES = 1 (for 8) | 91% |\n| REFILL_LANES = 99 (for 8) | **wrong** |" in text


def test_a_profile_goes_stale_and_shows_throttling(markdown, record):
    profiled = invented.profile_record()
    profiled.profiles[0].clocks["throttled"] = 0x04
    record.rows[FASTEST].facts["throttled"] = 0x20
    text = markdown(record, profiled, numba="changed")
    assert "| CUDA C++ (throttled) | Numba CUDA (stale) | Triton |" in text
    assert "throttled by the power cap for cupy, invented, english" in text
    opening = text.partition("\n## ")[0]
    assert "| english | 300 (throttled) |" in opening
    assert "Figures marked throttled were slowed by heat." in opening


def test_every_peer_is_introduced(markdown, record):
    everyone = {x.name for x in (*PEERS, *BPE_PEERS, GIGATOKEN, DATASETS)}
    assert "- tiktoken" not in markdown(record)
    for name in everyone:
        record.add(invented.row("one_row", name, size=300, kind="peer"))
    introduced = re.findall(r"^- (\S+) is ", markdown(record), re.MULTILINE)
    assert everyone <= set(introduced)


def test_long_tables_are_folded_but_no_fault_is(markdown, record):
    text = markdown(record, invented.campaign())
    in_view = re.sub("<details>.*?</details>", "", text, flags=re.DOTALL)
    assert "one huge row |" in text and "one huge row |" not in in_view
    assert "mismatch in cupy" in in_view


def test_the_comparison_says_who_by_how_much_and_how_near_the_limit(markdown, record):
    comparison = part(markdown(record), "Against other tokenizers")
    assert "**300 GB/s** cupy, the fastest" in comparison
    assert "**23.4×** as fast as cuDF 26.08, measured separately on an H100" in comparison
    # A copy moves 3,000 GB/s, and each byte of text gives a byte of ids.
    assert "**20%** of the memory limit of 1,500 GB/s" in comparison
    assert re.search(r"\*\*(\d+) of \1\*\* benchmarks of warppiece gave exactly", comparison)
    assert "| numba | 240 | 160 | 96.0 |" in comparison
    assert "stale" not in comparison


def test_derived_figures(markdown, record):
    text = markdown(record)
    assert "ahead of the CPU on english from 512 KiB, logs from 64 KiB" in text
    assert "| compiling | 10.0 s | 10.0 s | 10.0 s |" in text
    assert "| cupy | 23.7× | 57.5× | 394× | 3,680× |" in text
    assert "One row: nanotoken is faster than cpu, by 1.27×." in text
    assert "| cupy | 2.00× |" in text


def test_older_source_is_marked_wherever_it_shows(build, record):
    report = build(record, numba="changed")
    assert "| numba | 240 (stale) | 160 (stale) |" in report.files["report.md"]
    assert "| triton | 100 | 66.7 |" in report.files["report.md"]
    plots = [svg for name, svg in report.files.items() if name.endswith("svg") and "numba" in svg]
    assert plots
    assert all("(stale)" in svg for svg in plots)


@pytest.fixture
def one_row(record):
    return replace(record, rows={FASTEST: record.rows[FASTEST]})


def test_bpe_is_shown_by_vocabulary_and_only_if_it_was_timed(build, one_row):
    assert build(one_row).files["report.md"].count("BPE") == 1  # in saying what warppiece is
    report = build(invented.with_bpe(one_row))
    text = report.files["report.md"].replace("\\_", "_")
    compared = part(text, "Against other tokenizers")
    assert "| cupy, o200k_base | 40.0 | – | – | 40.0 |" in compared
    assert "| cpu | 0.400 | – | – | 0.400 |\n| tokie | **0.500** |" in compared
    assert "| cupy | **300** | – | – |" in compared
    assert "| tokie | **250** | – | – | **250** |" in text
    assert "tokie is faster than cpu on english, code with gpt2, o200k_base, by 1.25×" in text


@pytest.mark.parametrize(
    ("changed", "marked"),
    [("cupy", "| cupy | **300** (stale)"), ("cupy/bpe", "gpt2 | 80.0 (stale)")],
)
def test_each_model_goes_stale_by_itself(markdown, one_row, changed, marked):
    fuzzed = invented.campaign()
    fuzzed["backends"][0]["model"] = "bpe"
    text = markdown(invented.with_bpe(one_row), fuzzed, **{changed: "changed"})
    assert marked in text
    assert ("gpt2 | 80.0 |" in text) != ("| cupy | **300** |" in text)
    assert ("cupy/bpe (emulated on the CPU, stale)" in text) == (changed == "cupy/bpe")


def test_an_emulated_run_gives_no_figure(build, record):
    for row in record.rows.values():
        row.mode = "emulated" if row.contender.startswith("triton") else row.mode
    files = build(record).files
    checks = part(files["report.md"], "Correctness")
    figures = files["report.md"].replace("\\_", "_").replace(checks, "")
    figures = figures.replace("cupy, numba and triton are", "").replace("Numba and Triton.", "")
    assert "triton" not in figures + "".join(files[name] for name in files if name.endswith("svg"))
    assert "| triton (emulated on the CPU) |" in checks


def test_wrong_output_appears_as_failed_and_never_wins(markdown, record):
    record.add(replace(record.rows[FASTEST], status=WRONG, reason="id 7 is 1, not 2"))
    text = markdown(record)
    assert "**240 GB/s** numba, the fastest" in text
    assert "| cupy | **failed** (wrong ids) |" in text
    assert "1 gave others" in text
    assert "Failed: device_text english cupy: id 7 is 1, not 2" in text


def test_a_peers_wrong_ids_are_listed_but_not_counted_against_us(markdown, record):
    record.add(replace(invented.row("one_row", "tokie", kind="peer"), status=WRONG, reason="id 7"))
    text = markdown(record)
    assert re.search(r"<summary>In the benchmarks: (\d+) of warppiece.+s \1 were exact", text)
    assert "gave others" not in text
    assert "tokie: id 7" in text


def test_profiles_that_failed_alike_are_listed_once(markdown, record):
    profiled = invented.profile_record()
    for each in profiled.profiles:
        if (each.backend, each.model) == ("numba", "wordpiece"):
            each.status, each.reason = FAILED, "no compiler"
    text = markdown(record, profiled, numba="changed")
    assert text.count("no compiler") == 1
    assert "on english, logs and multilingual, with source that has changed since:" in text


def test_generated_text_is_labelled_and_not_set_against_cudf(markdown, record):
    text = markdown(replace(record, text=GENERATED_TEXT))
    assert "were generated" in text
    assert "12.8" not in text


def test_a_newcomers_kernel_is_beside_ours_and_never_the_fastest_alone(markdown, record):
    ours = invented.row("device_text", "cupy", "english", size=10**9, speed=200e9)
    mine = replace(ours, contender="mine", median=0.1, q3=0.1, rows=10, facts={"slow_rows": 8})

    def on_generated_text(*rows):
        theirs = replace(record, text=GENERATED_TEXT, rows={row.key: row for row in rows})
        return part(markdown(record, theirs), "Also measured: Invented GPU, generated text")

    alone, beside = on_generated_text(mine), on_generated_text(mine, ours)
    assert "mine, the only one timed" in alone and "the fastest" not in alone
    assert "cupy, the fastest" in beside
    assert "| english | 198 | 10.0 (5% with 80% of rows on the CPU) |" in beside


def test_a_gpu_record_leads_and_others_follow(markdown, record):
    lead, _, rest = markdown(invented.benchmarks(gpu=False), record).partition("## Also measured")
    assert "Measured on Invented GPU" in lead
    assert "**999 MB/s** cpu, the fastest on english from a list of str" in rest


@pytest.mark.slow
@pytest.mark.parametrize("status", [FAILED, SKIPPED])
def test_any_part_of_a_run_makes_a_report(markdown, record, status):
    """With only one task or contender, and with all but it."""
    rows = invented.with_workbench(record).rows.values()
    for name in sorted({row.task for row in rows} | {"cupy", "cpu", "transformers"}):
        for only in (True, False):
            some = [x if (name in x.key) == only else replace(x, status=status) for x in rows]
            assert "## Method" in markdown(replace(record, rows={row.key: row for row in some}))


def test_fuzzing_is_shown_with_where_it_ran(markdown, record):
    text = markdown(record, invented.campaign(), invented.mutants(), cupy="changed")
    assert "| cupy (emulated on the CPU, stale) | 1,234 | 31 | 1 of 1 | **1** |" in text
    assert "caught 1 of 2 bugs" in text
    assert "The fuzzer found a fault" in text.partition("\n## ")[0]


def test_fuzzing_that_is_not_recorded_is_named(markdown, record):
    assert "No fuzz campaign has been" in markdown(record)
    text = markdown(record, invented.campaign())
    assert "No fuzz campaign" not in text
    assert "No hunt for planted bugs has been recorded" in text


def test_the_comparison_gives_the_peers_speed_ups_too(markdown, record):
    speedups = part(markdown(record), "Against other tokenizers").partition("Speed-up over")[2]
    assert "| nanotoken | 119× |" in speedups
    assert "| tokenizers, making no tensors | 10.0× |" in speedups


def test_a_small_spread_is_not_shown_as_none(markdown, record):
    row = record.rows[FASTEST]
    record.add(replace(row, q1=row.median * 0.997, q3=row.median * 1.003))
    assert "| cupy | 300 (±0.3%) | 200 (±1%) |" in markdown(record)
    assert [units.percent(share) for share in (0.00124, 0.0096, 0.5)] == ["0.1%", "1%", "50%"]


def test_a_few_slow_rounds_are_not_shown_as_a_spread(markdown, record):
    row = record.rows[FASTEST]
    record.add(replace(row, q3=row.median * 5))
    assert "| cupy | 300 (some rounds 5× slower) |" in markdown(record)


def test_text_from_records_stays_text(build, record):
    record.add(replace(record.rows[FASTEST], status=FAILED, reason=invented.HOSTILE))
    record.add(invented.row("first_pass", invented.HOSTILE, "logs", size=1000))
    fuzzed, profiled = invented.campaign(), invented.profile_record()
    fuzzed["backends"][0] |= {"backend": invented.HOSTILE, "failures": {}}
    profiled.profiles[1].text = profiled.profiles[2].vocabulary = invented.HOSTILE
    files = build(record, fuzzed, profiled).files
    rendered = MarkdownIt().enable("table").render(files["report.md"])
    for page in (files["index.html"], rendered):
        assert "&lt;img src=x" in page
        assert not re.search('<img src=x|<a href="http|\u202e|\ud800', page)
    roots = [ElementTree.fromstring(files[name]) for name in files if name.endswith("svg")]
    assert {root.tag.rpartition("}")[2] for root in roots} == {"svg"}


@pytest.fixture
def readme(build, record):
    def excerpt(**sources):
        text = build(record, **sources).with_excerpt("README.md", EXCERPT_START + EXCERPT_END, "")
        return text.replace("\xa0", " ")

    return excerpt


def test_the_readme_sets_whole_jobs_beside_hugging_face_and_the_best_other(readme, record):
    slower = {"model": "bpe", "kind": "peer", "size": 10**6, "seconds": 1}
    invented.with_bpe(record).add(invented.row("bpe_first_pass", "a", "english", "gpt2", **slower))
    for name, seconds in (("transformers", 4), ("cpu", 2), ("cupy", 1)):
        record.add(invented.row("embedding", name, size=10**6, seconds=seconds, rows=1000))
    text = readme()
    assert "| 950 µs (transformers) | 8.00 µs (nanotoken) | 10.2 µs | 40.0 µs |" in text
    assert "GPT-2's ids | – | 500 MB/s (tokie) | 400 MB/s | – |" in text
    assert "| 250 texts/s (transformers) | – | 500 texts/s | 1,000 texts/s |" in text
    assert "| english | 300 | 240 (80%) | 100 (33%) |" in text
    assert "shards" not in text
    assert "| 10.2 µs | 40.0 µs (stale) |" in readme(cupy="changed")


def test_the_readme_shows_the_faster_release_of_tokenizers(readme, record):
    def add(name, version, seconds):
        peer = {"model": "bpe", "kind": "peer", "size": 10**6, "seconds": seconds}
        row = invented.row("bpe_first_pass", name, "english", "gpt2", **peer)
        row.source = version
        record.add(row)

    invented.with_bpe(record)
    add("tokenizers", "0.23.3", 0.1)
    assert "GPT-2's ids | 10.0 MB/s (tokenizers 0.23.3) | 500 MB/s (tokie) |" in readme()
    add("tokenizers-1", "1.0.1", 0.001)
    assert "GPT-2's ids | 1.00 GB/s (tokenizers 1.0.1) | 500 MB/s (tokie) |" in readme()


def test_the_readme_does_not_call_a_failure_of_hugging_faces_unmeasured(readme, record):
    record.rows[Key("padded", "english", "1", "transformers")].status = FAILED
    assert "| **failed** (transformers) | 8.00 µs (nanotoken) |" in readme()


def test_the_readme_changes_only_between_its_marks(build, record):
    rewritten = partial(build(record).with_excerpt, "README.md", folder="reports")
    readme = rewritten(f"top\n{EXCERPT_START}\nolder\n{EXCERPT_END}\nbottom")
    assert readme.startswith(f"top\n{EXCERPT_START}\n")
    assert readme.endswith(f"(reports/plots/headline.svg)\n\n{EXCERPT_END}\nbottom")
    assert "older" not in readme
    assert rewritten(readme) == readme
    assert rewritten(f"{EXCERPT_START} no end") == f"{EXCERPT_START} no end"


def test_units_round_before_they_choose():
    found = [units.number(999.6), units.number(0.012345), units.size(2**20 - 9), units.duration(2)]
    assert [" ".join(text.split()) for text in found] == ["1,000", "0.0123", "1 MiB", "2.00 s"]


def test_the_committed_report_is_that_of_the_committed_records():
    folder = ROOT / "reports"
    report = build_report(folder, current_sources())
    saved = [folder / "index.html", folder / "report.md", *folder.glob("plots/*")]
    found = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in saved}
    differing = [name for name in found | report.files if found.get(name) != report.files.get(name)]
    for page in report.excerpts:
        text = (ROOT / page).read_text("utf-8")
        assert EXCERPT_START in text
        differing += [page] * (report.with_excerpt(page, text, "reports") != text)
    assert not differing, "a record or a backend's source has changed: run `warppiece report`"
    assert max(map(len, found.values())) < 400_000
