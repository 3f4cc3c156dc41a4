"""The evidence that the ids are right: the benchmarks' checks, fuzz campaigns and planted bugs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..machine import source_key
from ..targets import Mode
from ..timing.contenders import LIMIT, PEER
from ..timing.record import FAILED, OK, SKIPPED, WRONG, Row
from . import units
from .document import Block, Bullets, Cell, Look, Paragraph, Table, Verbatim, section
from .results import Results

_WHERE: dict[str, str] = {
    Mode.GPU: "on a GPU",
    Mode.HOST: "on the host",
    Mode.EMULATED: "emulated on the CPU",
    Mode.SKIPPED: "not run",
}
_SHOWN = 20


def benchmark_checks(results: Results) -> list[Block]:
    rows = [row for row in results.record.rows.values() if row.kind != LIMIT]
    by_contender: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: (row.kind, row.contender)):
        by_contender.setdefault(row.contender, []).append(row)
    body = []
    for name, own in by_contender.items():
        counts = Counter(row.status for row in own)
        ran = [row for row in own if row.status != SKIPPED]
        where = ", ".join(sorted({_WHERE.get(row.mode, row.mode) for row in ran}))
        faults = [_count(counts[status]) for status in (WRONG, FAILED)]
        if own[0].kind == PEER:  # another library's fault is listed, but is no alarm
            faults = [Cell(cell.text) for cell in faults]
        exact = Cell(f"{counts[OK]:,}", "stale" * any(map(results.is_stale, ran)))
        body.append([Cell(name, where), exact, *faults, Cell(f"{counts[SKIPPED]:,}")])
    bad = [row for row in results.record.rows.values() if row.status in (WRONG, FAILED)]
    ours = [row.status for row in rows if row.kind != PEER and row.status != SKIPPED]
    failures = [f"Failed: {row.key}: {row.reason}" for row in bad]
    skips = Counter((row.contender, row.reason) for row in rows if row.status == SKIPPED)
    omissions = [f"Not run: {count} of {name}: {why}" for (name, why), count in skips.items()]
    return section(
        f"In the benchmarks: {ours.count(OK):,} of warppiece's {len(ours):,} were exact",
        [Table(("", "exact", "wrong", "error", "not run"), body)] if body else [],
        [Bullets(_some(failures) + omissions)] if failures or omissions else [],
        intro="Every benchmark compares its output with the ids that tokenizers gives, or tiktoken "
        "for its own encodings. The other libraries are checked in the same way.",
        level=3,
    )


def campaign(record: Mapping[str, Any], sources: Mapping[str, str]) -> list[Block]:
    body = []
    for tally in record["backends"]:
        hit, missed = len(tally["classes_hit"]), len(tally["classes_missed"])
        skipped = sum(tally.get("cases_skipped", {}).values())
        body.append(
            [
                Cell(_name(tally), _where(record, tally, sources)),
                Cell(f"{tally['distinct_cases']:,}", f"{skipped:,} more skipped" * bool(skipped)),
                Cell(f"{tally['vocabulary_seeds']:,}"),
                Cell(f"{hit} of {hit + missed}"),
                _count(sum(tally["failures"].values())),
            ]
        )
    findings = [
        Verbatim(
            f"{each['fault']} in {_name(each)} ({each['mode']})\n"
            + "\n".join([*each["case"], each["detail"]])
        )
        for each in record["findings"][:_SHOWN]
    ]
    backends = dict.fromkeys(str(tally["backend"]) for tally in record["backends"])
    cases = sum(tally["distinct_cases"] for tally in record["backends"])
    failures = sum(sum(tally["failures"].values()) for tally in record["backends"])
    how = " Under AddressSanitizer." * bool(record["sanitized"])
    return section(
        f"Fuzzing {', '.join(backends)}: {cases:,} cases, {failures or 'no'} failures",
        [Table(("", "distinct cases", "seeds", "classes reached", "failures"), body), *findings],
        intro=f"{_occasion(record)} It took {units.duration(record['seconds'])}.{how} Seeds counts "
        "the vocabularies drawn.",
        level=3,
    )


def mutants(record: Mapping[str, Any], sources: Mapping[str, str]) -> list[Block]:
    body = [
        [
            Cell(str(each["bug"]), f"{_name(each)}, {_where(record, each, sources)}"),
            Cell(str(each["verdict"]), look=Look.PLAIN if each["caught"] else Look.BAD),
            Cell(f"{each['cases']:,}"),
        ]
        for each in record["mutants"]
    ]
    caught = sum(bool(each["caught"]) for each in record["mutants"])
    return section(
        f"Planted bugs: {caught} of {len(body)} were caught",
        [Table(("Bug", "verdict", "cases"), body)],
        intro=f"The fuzzer caught {caught} of {len(body)} bugs that were planted in the real "
        f"source. {_occasion(record)}",
        level=3,
    )


def unrecorded(what: str) -> list[Block]:
    return [Paragraph(f"No {what} has been recorded.", Look.QUIET)]


def _occasion(record: Mapping[str, Any]) -> str:
    machine = record["machine"]
    where = machine["gpu"]["card"] if machine["gpu"] else f"{machine['cores']} CPU cores"
    cut_short = " It was interrupted." * (not record["complete"])
    return f"Seed {record['seed']}, on {where}, {machine['date'][:10]}.{cut_short}"


def _name(part: Mapping[str, Any]) -> str:
    return source_key(str(part["backend"]), part.get("model", ""))


def _where(record: Mapping[str, Any], part: Mapping[str, Any], sources: Mapping[str, str]) -> str:
    then = record["machine"]["sources"].get(_name(part))
    is_stale = then is not None and sources.get(_name(part), then) != then
    return _WHERE[part["mode"]] + ", stale" * is_stale


def _count(faults: int) -> Cell:
    return Cell(f"{faults:,}", look=Look.BAD if faults else Look.PLAIN)


def _some(items: list[str]) -> list[str]:
    more = len(items) - _SHOWN
    return items[:_SHOWN] + [f"And {more} more, which the record lists."] * (more > 0)
