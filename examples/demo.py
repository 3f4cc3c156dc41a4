"""Tokenize a small text file with bert-base-uncased, and show the tokens, backend and speed."""

import time
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from warppiece import Text, Tokenizer

MODEL = "google-bert/bert-base-uncased"
TIMED_BYTES = 32 << 20


def main() -> None:
    tokenizer = Tokenizer.from_pretrained(MODEL)
    rows = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").splitlines()
    print(f"{MODEL} on the backend {tokenizer.backend!r}\n")

    pieces = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    encoded = tokenizer.encode_ragged(rows).to_lists()
    for row, ids in list(zip(rows, encoded, strict=True))[::7]:
        print(f"text    {row}\ntokens  {' '.join(pieces[i] for i in ids)}\nids     {ids}\n")

    # The file is too small to time, so it is repeated, as bytes and offsets in host memory.
    lines = [row.encode() for row in rows]
    lines *= TIMED_BYTES // sum(map(len, lines))
    text = Text(b"".join(lines), np.cumsum([0, *map(len, lines)]))
    tokenizer.encode_ragged(text)  # warm up
    started = time.perf_counter()
    out = tokenizer.encode_ragged(text).to_host()
    seconds = time.perf_counter() - started
    megabytes = len(text.data) / 1e6
    print(
        f"The file repeated: {len(out):,} rows, {len(out.ids):,} tokens, {megabytes:.0f} MB in "
        f"{seconds * 1e3:.0f} ms from host to host ({megabytes / seconds:,.0f} MB/s)"
    )


if __name__ == "__main__":
    main()
