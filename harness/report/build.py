"""From a folder of records to the report's files and the blocks that other pages show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from warppiece._files import read_text
from warppiece._staging import atomic_writer

from ..profile.record import FORMAT as PROFILES
from ..profile.record import ProfileRecord
from ..timing.record import FORMAT, REAL_TEXT, Record, check_machine, damaged, read_json
from . import (
    bpe,
    correctness,
    costs,
    decoding,
    headline,
    ideas,
    jobs,
    languages,
    latency,
    learned,
    method,
    peers,
    profiles,
    readme,
    real_work,
    throughput,
)
from .document import (
    Block,
    Bullets,
    Fold,
    Heading,
    Look,
    Paragraph,
    Plots,
    Table,
    folded,
    section,
    unfolded,
)
from .html_writer import write_html
from .losses import losses
from .markdown_writer import write_markdown
from .plots import SVG_START
from .results import Results

TITLE = "warppiece benchmarks"
PLOTS = "plots"
EXCERPT_START = "<!-- `warppiece report` writes from here -->"
EXCERPT_END = "<!-- to here -->"

_FUZZING = {
    "warppiece-fuzz-campaign": ("fuzz campaign", correctness.campaign),
    "warppiece-fuzz-mutants": ("hunt for planted bugs", correctness.mutants),
}
_MEASUREMENTS = (
    throughput.device_text,
    throughput.host_text,
    bpe.measurements,
    jobs.files,
    jobs.shards,
    jobs.embedding,
    throughput.sweep,
    latency.padded,
    latency.cudf_table,
    real_work.calls,
    real_work.detours,
    decoding.measurements,
    throughput.ladder,
    costs.shapes,
    costs.start_and_memory,
)


@dataclass
class Report:
    files: dict[str, str] = field(default_factory=dict)
    """By their paths within the report's folder."""
    excerpts: dict[str, list[Block]] = field(default_factory=dict)
    """What other pages show, by their paths from the folder above the report's."""

    def save(self, folder: Path) -> None:
        (folder / PLOTS).mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            _write(folder / name, content)
        for path in (folder / PLOTS).glob("*.svg"):
            is_ours = path.read_bytes().startswith(SVG_START.encode())
            if is_ours and f"{PLOTS}/{path.name}" not in self.files:
                path.unlink()

    def with_excerpt(self, page: str, text: str, folder: str) -> str:
        """`text` with its marked block rewritten, if it has one. `folder` is the report's name."""
        before, _, rest = text.partition(EXCERPT_START)
        _, end, after = rest.partition(EXCERPT_END)
        block = write_markdown(self.excerpts[page], f"{'../' * page.count('/')}{folder}/{PLOTS}")
        return f"{before}{EXCERPT_START}\n\n{block}\n{end}{after}" if end else text

    def update_pages(self, folder: Path) -> list[Path]:
        """Rewrite the excerpts round the report's `folder`, and say which pages changed."""
        changed = []
        for page in self.excerpts:
            path = folder.parent / page
            old = read_text(path) if path.is_file() else ""
            if (new := self.with_excerpt(page, old, folder.name)) != old:
                _write(path, new)
                changed.append(path)
        return changed


def build_report(folder: Path, sources: Mapping[str, str]) -> Report:
    """`sources` has each backend's present hash. Nothing else but the records has any effect."""
    everywhere, profiled, fuzzing = _read(folder, sources)
    main, *others = everywhere
    first_profiles = next(iter(profiled), None)
    checks = correctness.benchmark_checks(main)
    blocks = [
        *headline.opening(main, _has_faults(fuzzing)),
        *learned.learned(main, first_profiles),
        *languages.languages(main),
        *ideas.ideas(main),
        *profiles.profiles(profiled),
        *section(
            "Against other tokenizers",
            peers.introductions(everywhere),
            headline.comparison(main),
            folded(losses(main)),
            intro="cupy, numba and triton are warppiece's GPU backends, and cpu is its compiled "
            "backend for other machines.",
        ),
        *section("Correctness", _checked(checks), _checked(fuzzing)),
        *section("Every measurement", folded(_measurements(main))),
        *method.method(main),
    ]
    for other in others:
        blocks += _appendix(other)

    summary = readme.summary(main)
    excerpts = {
        "README.md": summary,
        # Without their headings.
        "docs/kernel-languages.md": [headline.occasion(main), *languages.languages(main)[1:]],
        "docs/profiling.md": _limits(first_profiles),
    }
    report = Report(excerpts=excerpts)
    report.files["index.html"] = write_html(TITLE, blocks)
    report.files["report.md"] = write_markdown([Heading(TITLE, 1), *blocks], PLOTS)
    for block in unfolded([*blocks, *summary]):
        if isinstance(block, Plots):
            report.files |= {f"{PLOTS}/{plot.name}.svg": plot.svg for plot in block.plots}
    return report


def _has_faults(blocks: list[Block]) -> bool:
    rows = (row for block in blocks if isinstance(block, Table) for row in block.rows)
    return any(cell.look is Look.BAD for row in rows for cell in row)


def _checked(blocks: list[Block]) -> list[Block]:
    """Each section as a fold, unless it shows a fault."""
    found: list[Block] = []
    for each in folded(blocks):
        if isinstance(each, Fold) and _has_faults(list(each.blocks)):
            found += section(each.title, each.blocks, level=3)
        else:
            found.append(each)
    return found


def _limits(found: profiles.Profiles | None) -> list[Block]:
    if not (found and (sentences := list(learned.limits(found)))):
        return [Paragraph("No profile with counters has been recorded.")]
    return [Paragraph(f"Profiled on {found.occasion}."), Bullets(sentences)]


def _measurements(results: Results) -> list[Block]:
    return [block for part in _MEASUREMENTS for block in part(results)]


def _appendix(results: Results) -> list[Block]:
    """Another machine's kernels, and its other sections in one fold."""
    sections = [*languages.languages(results), *ideas.ideas(results), *_measurements(results)]
    rest = folded([*correctness.benchmark_checks(results), *method.machine(results)])
    inside = [*headline.comparison(results), *folded([*sections, *losses(results)]), *rest]
    return section(
        f"Also measured: {results.record.title}",
        headline.overview(results),
        [Fold("Its figures", inside)],
    )


def _read(
    folder: Path, sources: Mapping[str, str]
) -> tuple[list[Results], list[profiles.Profiles], list[Block]]:
    """The benchmarks and the profiles, the most telling first, and the fuzzer's as blocks."""
    profiled = []
    records: dict[str, tuple[Path, Record]] = {}
    fuzzing: dict[str, list[Block]] = {kind: [] for kind in _FUZZING}
    for path in sorted(folder.glob("*.json")):
        given = read_json(path)
        if given["format"] == FORMAT:
            record = Record.load(path)
            first, _ = records.setdefault(record.file_name, (path, record))
            if first != path:
                raise ValueError(f"{first} and {path} are of one kind of machine: keep the newer")
        elif given["format"] == PROFILES:
            profiled.append(profiles.Profiles(ProfileRecord.load(path), sources))
        elif given["format"] in _FUZZING:
            try:
                check_machine(given["machine"])
                _, show = _FUZZING[given["format"]]
                fuzzing[given["format"]] += show(given, sources)
            except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
                raise damaged(path, error) from None
        else:
            raise ValueError(f"{path} has the unknown format {given['format']!r:.40}")
    if not records:
        missing = folder / "benchmarks-*.json"
        raise FileNotFoundError(f"there is no record {missing}: `pytest --benchmark` makes one")
    found = [Results(record, sources) for _, record in records.values()]
    found.sort(key=_rank)
    unrecorded = [
        correctness.unrecorded(what) for x, (what, _) in _FUZZING.items() if not fuzzing[x]
    ]
    parts = [*unrecorded, *fuzzing.values()]
    profiled.sort(key=lambda each: -len(each.timed))
    return found, profiled, [block for part in parts for block in part]


def _rank(results: Results) -> tuple[bool, bool, bool, int]:
    record = results.record
    is_generated, lacks_gpu = record.text != REAL_TEXT, not record.machine["gpu"]
    return record.is_quick, is_generated, lacks_gpu, -len(results.rows())


def _write(path: Path, content: str) -> None:
    with atomic_writer(path) as file:
        file.write(content.encode())
