"""How the figures were taken, and how that may favour us."""

from ..timing.contenders import PEER
from ..timing.record import REAL_TEXT
from ..timing.texts import MODELS
from . import units
from .document import Block, Bullets, Verbatim, folded, section
from .results import Results

_COMMANDS = """pytest --benchmark
warppiece profile --all --record reports/profiles.json
warppiece report"""
_METHOD = (
    "A figure is the median of its rounds, and ± is half the distance between the quartiles. "
    "Speeds count bytes of input, and a GB is 10⁹ of them. No special tokens are added.",
    "A slow call gets as few as three rounds, which follow each other at once. So ± understates "
    "how much two runs differ, above all where the host does the work.",
    "Time is the wall clock round the public call, until the device has finished, after a checked "
    "call that also warms up; what runs only once is checked afterwards. Python's garbage "
    "collector is off. Device memory comes from CuPy's pool, which is warm.",
    "Tasks are never compared with each other. Within one, a slow contender gets less text, and "
    "each section says how much.",
    "The oracle is tokenizers, as the plain-Python reference is too slow for a corpus. A large "
    "input is a corpus repeated, and every copy's ids are compared.",
    "A figure is stale when the source of its backend, of the tables or of the reference has "
    "changed since. The layer of Python above the backends is not tracked.",
)
_BIAS = (
    "We wrote the benchmarks and tuned our backends on these texts; the peers run as installed, "
    "with all cores.",
    "Repeated text flatters the word caches of cpu and nanotoken, and keeps the same table entries "
    "in a GPU's cache. The GPU backends remember no text.",
    "A large result that is copied from the GPU reuses the host memory of the round before. A "
    "first call, or one whose earlier results are all kept, pays for fresh pages.",
    "A naive kernel gets less text than a tuned one, and so fewer rows to fill the GPU with.",
    "The kernel languages have not had equal tuning: the design was settled in CUDA C++ and then "
    "carried to the others.",
    "tokenizers is spared turning its results into lists or tensors, and transformers is not.",
)


def machine(results: Results) -> list[Block]:
    about, gpu = results.record.machine, results.record.machine["gpu"]
    facts = {"processor": f"{about['processor']}, {about['cores']} cores"}
    if gpu:
        facts["GPU"] = f"{gpu['card']}, driver {gpu.get('driver') or 'unknown'}"
        if clocks := [row.facts["sm_mhz"] for row in results.rows() if "sm_mhz" in row.facts]:
            mhz = units.span(clocks, "{:,}".format)
            facts["clock"] = f"{mhz} MHz after each benchmark; the card's settings are left alone"
        if isinstance(cache := gpu.get("cache_bytes"), int):
            facts["L2 cache"] = f"{units.size(cache)}; it is not cleared between rounds"
    facts["text"] = results.record.text
    if results.record.text == REAL_TEXT:
        facts["vocabularies"] = ", ".join(f"{model} for {text}" for text, model in MODELS.items())
    facts["commit"] = ", ".join(sorted({row.commit or "unknown" for row in results.rows()}))
    peers = {row.contender: row.source for row in results.rows() if row.kind == PEER}
    versions = about["versions"] | peers
    facts["versions"] = ", ".join(f"{name} {version}" for name, version in versions.items())
    return section(
        "The machine", [Bullets([f"{name}: {fact}" for name, fact in facts.items()])], level=3
    )


def method(results: Results) -> list[Block]:
    return section(
        "Method",
        [Verbatim(_COMMANDS)],
        folded(
            [
                *section("How each figure is taken", [Bullets(_METHOD)], level=3),
                *section("What may favour us", [Bullets(_BIAS)], level=3),
                *machine(results),
            ]
        ),
    )
