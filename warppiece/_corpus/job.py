"""`encode_files`"""

import os
import shutil
import warnings
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from warppiece._files import PathLike, refuse_uri
from warppiece._formats import format_of
from warppiece._formats.fields import Fields
from warppiece._huggingface.tokenizer import Tokenizer
from warppiece._staging import OVERWRITE

from . import lanes, writing
from .extras import require, wants_cluster
from .pipeline import Job, ready_pipeline
from .progress import Progress
from .provenance import make_record
from .reading import check_options, common_schema, first_block
from .reading.model import Piece, Reading, Source
from .reading.sources import find_sources, warn_of_changes, without_asides
from .shape import Shape
from .shaping import Shaper
from .summary import Summary
from .writing.claims import claim_folder
from .writing.packed import packing
from .writing.sink import Sink


def encode_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    tok: Tokenizer | PathLike,
    column: str | None = None,
    *,
    pair_column: str | None = None,
    keep: str | Iterable[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool = True,
    quotes: bool = True,
    skip_lines: int | None = None,
    add_special_tokens: bool = True,
    max_length: int | None = None,
    padding: bool = False,
    windows: bool = False,
    stride: int = 0,
    window_text: bool = False,
    whole_words: bool = False,
    eos: bool = False,
    pack: int | None = None,
    tokenizer_type: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Summary:
    """Tokenize files, folders or patterns, as `warppiece encode` does, and return the counts.

    `output` is a .parquet, .arrow, .jsonl, .npy or .bin file, a folder for Parquet parts, or None
    for standard output. `max_length` truncates; `padding` pads to it; and `windows` keeps the rest
    of a long row in further rows, which overlap by `stride`. `eos` ends each row with that token,
    and `pack` joins the rows and cuts them to one length. `workers` starts a local Dask cluster,
    and `scheduler` is the address of one that is running.

    `tok` is a tokenizer, or a name or path to load one from with `tokenizer_type`.
    """
    if output is not None:
        refuse_uri(output, "write to a local or mounted path, and copy the result from there")
    tok = _tokenizer(tok, tokenizer_type)
    if padding not in (False, True, "max_length"):
        raise ValueError(f"padding={padding!r} is not True or False: rows are padded to max_length")
    if (on_cluster := wants_cluster(workers, scheduler)) and output is None:
        raise ValueError("a cluster cannot write to standard output: pass -o")
    keep = tuple(dict.fromkeys([keep] if isinstance(keep, str) else keep))
    reading = Reading(column, keep, encoding, delimiter, header, quotes, skip_lines, pair_column)
    description = tok._state.description
    shape = Shape(
        *(bool(add_special_tokens), max_length, bool(padding), bool(windows), stride),
        *(bool(eos), pack, bool(window_text), bool(whole_words)),
    )
    shaper = Shaper(description, shape, reading)
    if taken := set(keep) & set(shaper.columns):
        raise ValueError(f"cannot --keep {min(taken)!r}: the output has a column of that name")

    target = None if output is None else Path(output)
    is_folder = output is not None and _names_a_folder(os.fspath(output))
    outputs = [] if target is None else list(writing.files_of(target).values())
    names = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    sources = find_sources(names, format, outputs)
    if is_folder:
        require("pyarrow", f"writing Parquet parts to {output}")
    sources = _wanted(sources, reading, target if is_folder and not overwrite else None)
    check_options(sources, reading)
    if target is not None and not is_folder:
        writing.check_output(target, shaper.columns, bool(keep), overwrite)
    is_one_pipe = len(sources) == 1 and sources[0].size is None
    schema = common_schema(sources, reading) if keep and not is_one_pipe else None
    job = Job(reading, shape, make_record(description, shaper, reading, tokenizer_type), schema)

    with closing(Progress(sources, progress)) as shown:
        if target is not None and is_folder:
            _fill_folder(target, sources, tok, job, shown, overwrite, workers, scheduler)
        else:
            contents = writing.Contents(shaper.columns, schema, job.record, description.largest_id)
            with (
                writing.open_sink(target, contents, overwrite) as file,
                packing(file, pack, shown.add) as sink,
            ):
                if target is not None:
                    shutil.rmtree(_folder_beside(target), ignore_errors=True)  # a killed job's
                if target is not None and on_cluster:
                    _join_parts(
                        _folder_beside(target), sink, sources, tok, job, shown, workers, scheduler
                    )
                else:
                    pipeline, pieces = ready_pipeline(tok, job, shown), list(map(Piece, sources))
                    lanes.run(
                        pipeline,
                        pieces,
                        sink,
                        shown.add,
                        pipeline.threads,
                        target and target.parent,
                    )
                    warn_of_changes(sources)
    if pack is not None:
        shown.total.output_rows = shown.total.packed_rows
    return shown.total


def _tokenizer(tok: Tokenizer | PathLike, tokenizer_type: str | None) -> Tokenizer:
    forced: dict[str, Any] = {"tokenizer_type": tokenizer_type} if tokenizer_type else {}
    if isinstance(tok, str | os.PathLike):
        return Tokenizer.from_pretrained(tok, **forced)
    if not isinstance(tok, Tokenizer):
        raise TypeError(f"tok must be a warppiece.Tokenizer or a name, not {type(tok).__name__}")
    if forced:  # loading it again would lose what was changed since
        description = tok._state.description
        family = format_of(description.vocabulary).family_of_type(Fields(forced, "encode_files()"))
        if family.class_name != (loaded := description.tokenizer_class):
            raise ValueError(
                f"tok was loaded as {loaded}, which tokenizer_type={tokenizer_type!r} cannot "
                "change: pass that to from_pretrained too, or pass the model's name as tok"
            )
    return tok


def _wanted(sources: list[Source], reading: Reading, resumed: Path | None) -> list[Source]:
    """A folder that an earlier release began with the files that are now set aside keeps them."""
    if resumed is not None and (aside := next((s.aside for s in sources if s.aside), None)):
        from . import parts

        if parts.were_planned_from(resumed, sources, reading):
            message = f"{resumed} was begun with {aside} as data: pass {OVERWRITE} to leave it out"
            warnings.warn(message, stacklevel=3)
            return sources
    return without_asides(sources)


def _folder_beside(output: Path) -> Path:
    return output.with_name(f".{output.name}.parts")


def _names_a_folder(name: str) -> bool:
    if not name:
        raise ValueError("the output's name is empty")
    return name.endswith(("/", os.sep)) or Path(name).is_dir() or not Path(name).suffix


def _fill_folder(
    folder: Path,
    sources: list[Source],
    tok: Tokenizer,
    job: Job,
    shown: Progress,
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
) -> list[Path]:
    from . import parts

    planned = parts.plan(folder, sources, job)
    if overwrite:  # a mistyped option must not cost the old parts
        first_block(planned[0].piece, job.reading)
    parts.make_folder(folder)
    with claim_folder(folder):
        missing = parts.prepare_folder(folder, planned, job, overwrite)
        to_write = {part.path for part in missing}
        kept = [part for part in planned if part.path not in to_write]
        for part in kept:
            shown.skip(part.file_bytes)
        # Parts do not record a column that was guessed, and the summary is to name it.
        if kept and (block := first_block(kept[0].piece, job.reading)) and block.column is not None:
            shown.add(Summary(columns={block.column: block.file}))
        if missing and workers is None and scheduler is None:
            parts.write_parts(ready_pipeline(tok, job, shown), missing, shown.add)
        elif missing:
            from . import cluster

            cluster.run(parts.write_part, missing, tok, job, shown.add, workers, scheduler)
        parts.finish_folder(folder, planned, job)
    return [part.path for part in planned]


def _join_parts(
    folder: Path,
    sink: Sink,
    sources: list[Source],
    tok: Tokenizer,
    job: Job,
    shown: Progress,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Workers cannot share one file, so they write parts beside it, which are joined here."""
    from .writing.tables import read_batches

    job = job._replace(shape=job.shape._replace(pack=None))  # `sink` packs across the parts
    try:
        for part in _fill_folder(folder, sources, tok, job, shown, True, workers, scheduler):
            for batch in read_batches(part, job.schema):
                sink.append(sink.prepare(batch))()
            part.unlink()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
