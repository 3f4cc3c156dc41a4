"""How long a new process takes to its first ids, with empty caches or full ones."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from warppiece.implementations.sources import IMPLEMENTATIONS

ROW = "The first ids of a new process."

_CACHES = ("NUMBA_CACHE_DIR", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")
_TIMEOUT = 120
_PROGRAM = """
import json, os, sys, time
from warppiece import Tokenizer
model, backend, row = sys.argv[1:]
tokenizer = Tokenizer.from_pretrained(model, backend=backend)
ids = tokenizer.encode_ragged([row], add_special_tokens=False).to_lists()
print(json.dumps([time.time(), ids]), flush=True)
os._exit(0)
"""


class Start(NamedTuple):
    seconds: float
    ids: list[list[int]]


def cache_variables(folder: Path) -> dict[str, str]:
    """The environment that puts every compiler's cache in `folder`."""
    return {name: str(folder / name.lower()) for name in _CACHES}


def start(model: Path, backend: str, caches: Path | None = None) -> Start:
    """Without `caches`, it uses those of this process."""
    environment = os.environ | (cache_variables(caches) if caches else {})
    command = [sys.executable, "-c", _PROGRAM, str(model), backend, ROW]
    began = time.time()
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env=environment,
        cwd=IMPLEMENTATIONS.parent,  # a checkout need not be installed
        timeout=_TIMEOUT,
        check=False,
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(f"the process ended with status {done.returncode}: {last_line}")
    ended, ids = json.loads(done.stdout.splitlines()[-1])
    return Start(ended - began, ids)
