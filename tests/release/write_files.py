"""Writes a release's folder here. Run it once, on that release, and never change what it wrote.

PYTHONPATH=THE_RELEASE:tests/release python tests/release/write_files.py tests/release/COMMIT
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import surface

import warppiece
from warppiece import AddedToken, SubwordTokenizer, Tokenizer, encode_files, hash_vocab

PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "hello",
    "world",
    "##s",
    "cafe",
    ",",
    "中",
    "a",
    "##a",
]
ROWS = ["Hello, worlds", "", "Café 中 <new> ☃", "a aa aaa aaaa"]
SHAPED = {"max_length": 6, "padding": True, "windows": True, "stride": 1}
INPUTS = Path("/tmp/corpus")  # a part names its input
RELEASE = Path(warppiece.__file__).resolve().parent.parent


def write_tokenizers(tok):
    tok.save_pretrained("saved")
    hash_vocab("vocab.txt", "hash.txt")
    objects = {
        "tokenizer": tok,
        "transformers": tok.as_transformers(),
        "subword": SubwordTokenizer("hash.txt", backend="reference"),
        "batch": tok(ROWS, padding=True),
        "ragged": tok.encode_ragged(ROWS),
    }
    for name, value in objects.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(value))


def write_outputs(tok):
    Path("inputs").mkdir()
    Path("outputs").mkdir()
    for name in "abc":
        lines = (json.dumps({"text": row, "n": f"{name}{n}"}) for n, row in enumerate(ROWS))
        Path(f"inputs/{name}.jsonl").write_text("\n".join(lines) + "\n")
    shutil.copytree("inputs", INPUTS)
    for path in INPUTS.iterdir():
        os.utime(path, (1e9, 1e9))
    for suffix in ("parquet", "arrow", "jsonl", "npy"):
        encode_files(INPUTS / "a.jsonl", f"outputs/plain.{suffix}", tok)
        encode_files(INPUTS / "a.jsonl", f"outputs/shaped.{suffix}", tok, **SHAPED)
    for folder, options in (("half-plain", {}), ("half-shaped", SHAPED | {"keep": "n"})):
        encode_files(INPUTS, folder, tok, **options)
        Path(folder, "_SUCCESS").unlink()
        Path(folder, "part-00001-of-00003.parquet").unlink()
    shutil.rmtree(INPUTS)


def write_records():
    fuzz = [sys.executable, "-m", "warppiece", "fuzz", "--findings=cases"]
    subprocess.run([*fuzz, "--mutant=rows-multiple-of-64", "--record=records/fuzz-mutants.json"])
    subprocess.run([*fuzz, "--backend=cpu", "--batches=40", "--record=records/fuzz-cpu.json"])
    for name in ("benchmarks-nvidia-h100-80gb-hbm3.json",):
        record = json.loads((RELEASE / "reports" / name).read_text())
        tasks = ("device_text", "limits", "launch")
        record["rows"] = [row for row in record["rows"] if row["task"] in tasks]
        Path("records", name).write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    Path("vocab.txt").write_text("\n".join(PIECES) + "\n", "utf-8")
    shutil.copy(RELEASE / "examples/plugin/regex_backend.py", ".")
    tokenizer = Tokenizer.from_pretrained("vocab.txt", backend="reference", model_max_length=9)
    tokenizer.add_tokens([AddedToken("<new>", lstrip=True)])
    write_tokenizers(tokenizer)
    write_outputs(tokenizer)
    write_records()
    Path("scratch").mkdir()
    lines = (
        f"{json.dumps(k)}: {json.dumps(v)}"
        for k, v in surface.describe("vocab.txt", Path("scratch")).items()
    )
    Path("surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    shutil.rmtree("scratch")
