"""Each contender's way from a folder of Parquet files to a folder of packed training rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from warppiece import encode_files
from warppiece.implementations.host.threads import core_count
from warppiece.implementations.ragged import Ragged

from . import calls
from .contenders import DATASETS, PEER, Contender

PACK = 2048

Job = Callable[[Path, Path], Any]
"""Of the input and the output. What it returns is for `read_shards`."""


def new_job(contender: Contender, model: Path, eos: str) -> Job:
    """Loading is done here, and the tokenizer has seen no text."""
    if contender.kind != PEER:
        tokenizer = calls.new_tokenizer(contender, model)
        tokenizer.eos_token = eos
        return partial(encode_files, tok=tokenizer, add_special_tokens=False, eos=True, pack=PACK)
    import tokenizers

    file = str(model / "tokenizer.json")
    theirs = tokenizers.Tokenizer.from_file(file)
    eos_id = theirs.get_vocab()[eos]
    if contender.name == DATASETS.name:
        return partial(_with_datasets, theirs, eos_id)
    import gigatoken

    return partial(_with_gigatoken, gigatoken.Tokenizer(file), eos_id)


def read_shards(result: Any, output: Path) -> Ragged:
    parts = sorted(output.glob("*.parquet"))
    table = pa.concat_tables(map(pq.read_table, parts)) if parts else result.data.table
    rows = table["input_ids"].combine_chunks()
    return Ragged(rows.flatten().to_numpy(), rows.offsets.to_numpy().astype(np.int64))


def _with_datasets(tokenizer: Any, eos: int, source: Path, output: Path) -> Any:
    """Its Arrow cache is the result, since a trainer can read that: it writes no Parquet."""
    from datasets import Dataset

    def pack(batch: dict[str, list[str]]) -> dict[str, list[Any]]:
        rows = tokenizer.encode_batch_fast(batch["text"], add_special_tokens=False)
        ids = np.fromiter(chain.from_iterable([*row.ids, eos] for row in rows), np.int32)
        return {"input_ids": np.split(ids, range(PACK, len(ids), PACK))}

    files: Any = sorted(map(str, source.iterdir()))
    texts = Dataset.from_parquet(files, cache_dir=str(output), num_proc=core_count())
    return texts.map(pack, batched=True, num_proc=core_count(), remove_columns="text")


def _with_gigatoken(tokenizer: Any, eos: int, source: Path, output: Path) -> None:
    """It reads and encodes all files at once, and has no writer, so pyarrow's runs on all cores."""
    import awkward
    from gigatoken import ParquetFileSource

    rows = tokenizer.encode_files(ParquetFileSource(sorted(source.iterdir())))
    output.mkdir()

    def write(number: int) -> None:
        part = rows[len(rows) * number // parts : len(rows) * (number + 1) // parts]
        ends = np.cumsum(awkward.num(part).to_numpy())
        ids = np.insert(awkward.flatten(part).to_numpy().view(np.int32), ends, eos)
        offsets = np.append(np.arange(0, len(ids), PACK), len(ids)).astype(np.int32)
        table = pa.table({"input_ids": pa.ListArray.from_arrays(offsets, ids)})
        pq.write_table(table, output / f"{number:04}.parquet", write_statistics=False)

    parts = core_count()
    with ThreadPoolExecutor(parts) as threads:
        list(threads.map(write, range(parts)))
