"""Records with invented figures, of a GPU that does not exist."""

import json

from warppiece.harness.profile.record import KernelProfile, Profile, ProfileRecord, Setting
from warppiece.harness.timing.record import OK, REAL_TEXT, WRONG, Record, Row
from warppiece.harness.timing.texts import MODELS, SHAPES

MIB = 1 << 20
HOSTILE = '<img src=x onerror="document.title=1"> ``` | [a](http://localhost) </pre> \u202e \ud800'

# Seconds a call, and bytes a second.
GPUS = {"cupy": (4e-5, 300e9), "numba": (5e-5, 240e9), "triton": (6e-5, 100e9)}
HOSTS = {"cpu": (1e-5, 2e9), "nanotoken": (7e-6, 3e8), "tokenizers": (8e-5, 2e7)}
HOSTS |= {"transformers": (8e-4, 2e6)}
BPE_SPEEDS = {"bpe_device_text": {"cupy": 80e9}, "bpe_first_pass": {"cpu": 4e8, "tokie": 5e8}}
SOURCES = dict.fromkeys([*GPUS, "cpu", "cupy/bpe", "cpu/bpe"], "abc")
SLOWNESS = {"english": 1, "logs": 1.5, "multilingual": 2.5}


def machine(gpu=True):
    card = {"card": "Invented GPU", "driver": "1.0", "cache_bytes": 50 * MIB}
    return {
        "date": "2000-01-01T00:00Z",
        "processor": "Invented CPU",
        "cores": 16,
        "gpu": card if gpu else None,
        "versions": {"python": "3.12.0"},
        "sources": SOURCES,
    }


def row(task, name, corpus="", case="", *, size=0, seconds=None, speed=None, **more):
    cost, usual = (GPUS | HOSTS).get(name, (0, 1e9))
    seconds = seconds or cost + size * SLOWNESS.get(corpus, 1) / (speed or usual)
    is_peer = name in HOSTS and name != "cpu"
    fields = {
        "kind": "peer" if is_peer else "naive" if "naive" in name else "backend",
        "mode": "gpu" if name.partition("-")[0] in GPUS else "host",
        "source": "1.0" if is_peer else "abc",
        "bytes": size,
        "tokens": size // 4,
        "repeats": max(size / (8 * MIB), 1),
        "rounds": 1 if "start" in task else 20,
        "median": seconds,
        "q1": seconds * 0.99,
        "q3": seconds * 1.01,
    }
    return Row(task, name, OK, corpus, str(case), **fields | more)


def benchmarks(gpu=True):
    rows = [each for each in _rows() if gpu or each.mode != "gpu"]
    return Record(machine(gpu), REAL_TEXT, {each.key: each for each in rows})


def _rows():
    for case, speed in {"device_copy": 1500e9, "host_to_device": 50e9}.items():
        yield row("limits", "hardware", "", case, size=MIB, speed=speed, kind="limit", mode="gpu")
    for corpus in MODELS:
        for name, (_, speed) in GPUS.items():
            yield row(
                "device_text",
                name,
                corpus,
                size=256 * MIB,
                seconds=256 * MIB * SLOWNESS[corpus] / speed,
            )
            yield row("device_text", f"{name}-naive", corpus, size=64 * MIB, speed=speed / 50)
        for size in (1 << power for power in range(10, 29, 3)):
            yield from (row("sweep_device", name, corpus, size, size=size) for name in GPUS)
            yield row("sweep_host", "cupy", corpus, size, size=size, speed=15e9)
            yield row("sweep_host", "cpu", corpus, size, size=size)
        yield row("host_arrow", "cupy", corpus, size=256 * MIB, speed=15e9)
        yield row("host_arrow", "cpu", corpus, size=256 * MIB)
        for name, (_, speed) in (GPUS | HOSTS).items():
            yield row("first_pass", name, corpus, size=8 * MIB, speed=min(speed, 1e9))
            for count in (1, 10, 100, 1000):
                facts = {"cuda_tensors": int(name in GPUS)}
                yield row("padded", name, corpus, count, size=300 * count, facts=facts)
    for name in (*GPUS, "cpu"):
        task = "shapes_device" if name in GPUS else "shapes_host"
        for rank, shape in enumerate(SHAPES, start=1):
            yield row(task, name, "", shape, size=128 * MIB, speed=(GPUS | HOSTS)[name][1] / rank)
        yield from (row("row_counts", name, "", count, size=count) for count in (64, 999_999))
        facts = {"registers": 48}
        yield row("cold_start", name, seconds=12, facts=facts)
        yield row("warm_start", name, seconds=2)
    for name in GPUS:
        yield row("launch", name, size=11)
        yield row("peak_memory", name, size=1024 * MIB, facts={"peak_bytes": 2048 * MIB})
    for count in (1, 10, 100, 1000):
        yield row("cudf_table", "transformers", "", count, size=300 * count)
        for form in ("class-hash", "class-vocab", "function-hash", "function-vocab"):
            yield row("cudf_table", "cupy", "", f"{form}-{count}", size=300 * count)
    yield from (row("one_row", name, size=300) for name in GPUS | HOSTS)
    yield row("hash_file", "cupy", "", "ragged", size=256 * MIB, speed=60e9)
    yield row("text_file", "cupy", size=4000 * MIB, speed=2e9, rounds=1, facts={"read": 900_000})
    yield row("hash_builder", "hash_vocab", seconds=2, rounds=1)


def with_bpe(record):
    for vocabulary, slowness in (("gpt2", 1), ("o200k_base", 2)):
        for corpus in ("english", "code"):
            for task, speeds in BPE_SPEEDS.items():
                for name, speed in speeds.items():
                    more = {"kind": "peer", "rounds": 1} if name == "tokie" else {}
                    timed = {"size": MIB, "seconds": slowness * MIB / speed}
                    record.add(row(task, name, corpus, vocabulary, model="bpe", **timed, **more))
    return record


def with_workbench(record):
    """BPE in every language, the other ways to write a kernel, and two ideas taken out."""
    size = 256 * MIB

    def add(task, name, corpus, case, speed, **more):
        seconds = size * SLOWNESS[corpus] / speed
        record.add(row(task, name, corpus, case, size=size, seconds=seconds, **more))

    for corpus in MODELS:
        for name, speed in {"cupy": 80e9, "numba": 72e9, "triton": 48e9}.items():
            facts = {"lines": 1024}
            add("bpe_device_text", name, corpus, "gpt2", speed, model="bpe", facts=facts)
        add("device_text", "triton-plain", corpus, "", 60e9, kind="variant")
        add("device_text", "numba-naive", corpus, "", 4e9)
        add("device_text", "numba-dialect-naive", corpus, "", 6e9)
        for task, model in (("ideas", ""), ("bpe_ideas", "bpe")):
            for case, speed in {"nothing": 200e9, "queue": 199e9, "whole_words": 90e9}.items():
                add(task, "cupy", corpus, case, speed, model=model)
    record.rows["device_text", "english", "", "numba"].facts = {"lines": 1635, "dialect_lines": 247}
    return record


def profile_record():
    def profile(backend, model, text):
        counters = {"issue": 70.0, "l1": 80.0, "memory": 10.0, "lanes": 20.0, "instructions": 2.5}
        encode = KernelProfile("encode", 48, 38_784, 0, 1, 8e-4, 2048, 256, 0.625, counters)
        encode.stalls, encode.lines = {"long_scoreboard": 0.3}, {f"{model}/words.cuh:9": 0.1}
        encode.files = {f"{model}/encode.cu": 1.0, f"{model}/words.cuh": 0.6}
        encode.files_hold_calls = backend != "triton"
        plan = KernelProfile("plan", 47, launches=1, seconds=2e-5)
        gather = KernelProfile("gather", 56, launches=1, seconds=1.8e-4, counters={"memory": 85.0})
        found = Profile(
            backend, model, "invented", text, "abc", bytes=256 * MIB, call_seconds=11e-4
        )
        found.clocks = {"sm_mhz": 1980, "most_sm_mhz": 1980, "memory_mhz": 2619, "throttled": 0}
        found.kernels = [plan, encode, gather]
        return found

    found = [profile(x, m, t) for x in GPUS for m in ("wordpiece", "bpe") for t in MODELS]
    constant = "REFILL_LANES", "common/warp.cuh", "8"
    found[0].sweep = [
        Setting(*constant, "1", OK, seconds=11e-4, registers=48),
        Setting(*constant, "99", WRONG, "id 0 is 1, not 2"),
    ]
    return ProfileRecord(machine(), found, [])


def campaign():
    tally = {"backend": "cupy", "mode": "emulated", "distinct_cases": 1234, "vocabulary_seeds": 31}
    tally |= {"classes_hit": {"a": 1}, "classes_missed": [], "failures": {"mismatch": 1}}
    finding = {"fault": "mismatch", "backend": "cupy", "mode": "emulated", "detail": HOSTILE}
    return _fuzzing("campaign") | {
        "seconds": 60,
        "sanitized": False,
        "backends": [tally],
        "findings": [finding | {"case": [HOSTILE]}],
    }


def mutants():
    bug = {"bug": "A barrier is left out", "backend": "cupy", "mode": "emulated", "cases": 12}
    found = [
        bug | {"caught": True, "verdict": "caught"},
        bug | {"caught": False, "verdict": "MISSED"},
    ]
    return _fuzzing("mutants") | {"mutants": found}


def _fuzzing(kind):
    heading = {"format": f"warppiece-fuzz-{kind}", "version": 1}
    return heading | {"machine": machine(gpu=False), "seed": 0, "complete": True}


def write(folder, *records):
    for record in records:
        if isinstance(record, Record):
            record.save(folder / record.file_name)
        elif isinstance(record, ProfileRecord):
            record.save(folder / "profiles.json")
        else:
            (folder / f"{record['format']}.json").write_text(json.dumps(record))
    return folder
