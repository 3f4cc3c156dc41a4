"""Who takes part: every backend, the naive kernels, other tokenizers, and the hardware itself."""

import hashlib
import inspect
import os
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

import warppiece
from warppiece.implementations.host.threads import core_count
from warppiece.implementations.interface import Backend
from warppiece.implementations.models import MODELS
from warppiece.implementations.registry import (
    BackendUnavailableError,
    backend_class,
    backend_names,
)
from warppiece.implementations.sources import source_files

from ..languages import LANGUAGES
from ..machine import source_hash, source_key
from ..targets import Mode, Target, find_target

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
BACKEND, NAIVE, PEER, LIMIT = "backend", "naive", "peer", "limit"
VARIANT = "variant"
"""A backend's own kernels, built in a way that is not shipped."""
MORE_BACKENDS = "WARPPIECE_BENCHMARK_BACKENDS"
"""A variable of the environment, with a `module:Class` for each and spaces between."""
TOKENIZERS_1, TOKENIZERS_1_FOLDER = "tokenizers-1", "WARPPIECE_TOKENIZERS_1"
"""A peer that cannot be installed beside the oracle, and the variable that names its folder."""

_BYTES_PER_THREAD = 16 * MIB
_ANY_SIZE = 1 << 62


@dataclass(frozen=True)
class Contender:
    name: str
    kind: str
    backend: str = ""
    """Its name in the registry, or `module:Class`."""
    threads: int | None = None
    """For the `cpu` backend, if not all cores."""
    most_bytes: int = _ANY_SIZE
    """The largest input that it is given where time allows no more."""
    model: str = ""
    """The algorithm that it is timed on, unless that is WordPiece."""

    @cached_property
    def backend_class(self) -> type[Backend] | None:
        try:
            return backend_class(self.backend) if self.backend else None
        except BackendUnavailableError:
            return None

    @property
    def on_device(self) -> bool:
        return self.backend_class is not None and self.backend_class.on_device

    @cached_property
    def source(self) -> str:
        """What its figures hold for: the hash of a backend's source, or a peer's version."""
        if self.kind == NAIVE:
            return _naive_hash(self.name.partition("-")[0])
        if self.kind == VARIANT and self.backend_class is not None:
            original = backend_class(self.name.partition("-")[0])
            hashes = source_hash(original, self.model or "wordpiece") + source_hash(
                self.backend_class
            )
            return hashlib.sha256(hashes.encode()).hexdigest()[:16]
        if self.name == DECODER.name:
            return _decoder_hash(self.model or "wordpiece")
        if self.backend_class is not None:
            return source_hash(self.backend_class, self.model or "wordpiece")
        if self.name == TOKENIZERS_1:
            folders = filter(None, [os.environ.get(TOKENIZERS_1_FOLDER)])
            found = metadata.distributions(name="tokenizers", path=list(folders))
            return next((each.version for each in found), "")
        try:
            return metadata.version(self.name) if self.kind == PEER else ""
        except metadata.PackageNotFoundError:
            return ""

    @cached_property
    def target(self) -> Target:
        if self.model and self.backend_class and self.model not in self.backend_class.models:
            return Target(self.name, Mode.SKIPPED, f"it does not run {self.model}")
        if self.backend:
            return find_target(self.backend)
        if self.kind == LIMIT:
            gpu = find_target("cupy")
            return Target(self.name, Mode.GPU if gpu.mode is Mode.GPU else Mode.SKIPPED, gpu.reason)
        if self.name == TOKENIZERS_1 and not self.source:
            return Target(self.name, Mode.SKIPPED, f"{TOKENIZERS_1_FOLDER} names no folder with it")
        if self.kind == PEER and not self.source:
            return Target(self.name, Mode.SKIPPED, "not installed: it is in the `bench` extra")
        return Target(self.name, Mode.HOST)


TOKENIZERS = Contender("tokenizers", PEER, most_bytes=MIB)
TRANSFORMERS = Contender("transformers", PEER, most_bytes=256 * KIB)
NANOTOKEN = Contender("nanotoken", PEER, most_bytes=core_count() * _BYTES_PER_THREAD // 2)
PEERS = (NANOTOKEN, TOKENIZERS, TRANSFORMERS)
BPE_PEERS = (
    *(
        replace(NANOTOKEN, name=name, model="bpe")
        for name in ("fastokens", "gigatoken", "tokie", TOKENIZERS_1)
    ),
    *(
        Contender(name, PEER, most_bytes=2 * MIB, model="bpe")
        for name in ("tiktoken", "tokenizers")
    ),
)
GIGATOKEN = Contender("gigatoken", PEER, most_bytes=core_count() * 128 * MIB, model="bpe")
DATASETS = Contender("datasets", PEER, most_bytes=core_count() * 16 * MIB, model="bpe")
"""These two as they do a whole job on files."""
HARDWARE = Contender("hardware", LIMIT)
HASH_BUILDER = Contender("hash_vocab", BACKEND)
DECODER = Contender("batch_decode", BACKEND)
NAIVE_KERNELS = tuple(
    Contender("-".join(filter(None, (name, way, "naive"))), NAIVE, spec, most_bytes=64 * MIB)
    for name, language in LANGUAGES.items()
    for way, spec in (("", language.naive), *language.other_naive)
)
VARIANTS = (
    Contender(
        "triton-plain", VARIANT, "warppiece.harness.languages.triton.plain:PlainTritonBackend"
    ),
)


@cache
def backends() -> tuple[Contender, ...]:
    """Ours, those that other packages register, and those that `MORE_BACKENDS` names."""
    limits = {"reference": 16 * KIB, "cpu": core_count() * _BYTES_PER_THREAD}
    return tuple(
        Contender(name, BACKEND, name, most_bytes=limits.get(name, _ANY_SIZE))
        for name in dict.fromkeys([*backend_names(), *os.environ.get(MORE_BACKENDS, "").split()])
    )


@cache
def fewer_threads() -> tuple[Contender, ...]:
    return tuple(
        Contender(f"cpu-{count}", BACKEND, "cpu", count, count * _BYTES_PER_THREAD)
        for count in (1, 2)
        if count < core_count()
    )


def current_sources() -> dict[str, str]:
    """The hash of each backend's source as it is now, by `source_key`."""
    everyone = [
        replace(each, model=model) for each in (*backends(), *VARIANTS, DECODER) for model in MODELS
    ]
    everyone += NAIVE_KERNELS
    sources = {source_key(each.name, each.model): each.source for each in everyone if each.source}
    return sources | {f"cpu-{count}": sources["cpu"] for count in (1, 2)}


def _naive_hash(language: str) -> str:
    """From the files alone, since importing a naive kernel needs its language installed."""
    folder = Path(inspect.getfile(LANGUAGES[language].emulated)).parent
    files = [folder.parent / "naive.py", *sorted(folder.glob("naive*"))]
    files += source_files("wordpiece", language, "device")
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def _decoder_hash(model: str) -> str:
    patterns = (
        "_huggingface/decod*.py",
        f"_formats/{model}/decoding.py",
        "implementations/decoding/*.py",
    )
    package = Path(warppiece.__file__).parent
    files = [file for pattern in patterns for file in sorted(package.glob(pattern))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
