"""`warppiece report`. The harness is imported only when it runs, as no other command needs it."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from .source import warn_of_checkout


def run(
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="Write here, and leave the records' folder and the docs alone."
        ),
    ] = None,
    records: Annotated[Path, Option(help="The folder of records.")] = Path("reports"),
    compare: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="OLD NEW", help="Only list what changed between two records."),
    ] = None,
) -> None:
    """Rebuild the report from the recorded measurements."""
    if compare and output:
        raise ValueError("a comparison writes no files: leave out --output")
    if compare:
        _compare(*compare)
        return
    from warppiece.harness.report.build import build_report
    from warppiece.harness.timing.contenders import current_sources

    folder = output or records
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, not a folder")
    warn_of_checkout()  # which figures are stale depends on it
    report = build_report(records, current_sources())
    report.save(folder)
    print(f"wrote {folder / 'index.html'} and {folder / 'report.md'}")
    if output is None:
        for page in report.update_pages(records.resolve()):
            print(f"updated {page}")


def _compare(old_path: Path, new_path: Path) -> None:
    from warppiece.harness.report.compare import changes, comparable
    from warppiece.harness.timing.record import Record

    old, new = Record.load(old_path), Record.load(new_path)
    if not (pairs := comparable(old, new)):
        raise ValueError(f"{old_path} and {new_path} have no benchmark in common")
    if old.title != new.title:
        print(f"the machines differ: {old.title!r} and {new.title!r}")
    found = sorted(changes(pairs), key=lambda change: change.is_regression)
    for change in found:
        print(change)
    worse = sum(change.is_regression for change in found)
    print(
        f"{len(pairs)} compared: {worse} worse, {len(found) - worse} better, the rest within noise"
    )
    if worse:
        raise Exit(1)
