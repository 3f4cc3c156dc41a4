"""What the records teach, in sentences. Each is left out if its figures are missing."""

from collections.abc import Iterator, Sequence

from ..languages import LANGUAGES
from ..profile.counters import LIMITS
from ..timing.contenders import BACKEND, NAIVE, PEER
from ..timing.record import Row
from . import ideas, units
from .document import Block, Bullets, section
from .languages import FIRST, MODEL_TITLES, PLAIN_TRITON, kernels, label
from .profiles import Profiles, encoding_kernel
from .results import CORPORA, Results

_NEGLIGIBLE = 0.02


def learned(results: Results, profiles: Profiles | None) -> list[Block]:
    found = [*_languages(results), *_tuning(results), *_ideas(results)]
    found += [*(limits(profiles) if profiles else ()), *_memory(results), *_from_lists(results)]
    return section("What was learned", [Bullets(found)] if found else [])


def limits(profiles: Profiles) -> Iterator[str]:
    """Of the first language's kernels, on the first text."""
    own = [each for each in profiles.timed if each.backend == FIRST]
    for profile in (each for each in own if each.text == own[0].text):
        counters = encoding_kernel(profile).counters
        busy = sorted(LIMITS.keys() & counters.keys(), key=lambda name: (-counters[name], name))
        if not busy or "lanes" not in counters:
            continue
        kernel, model = encoding_kernel(profile), MODEL_TITLES.get(profile.model, profile.model)
        parts = [f"{LIMITS[name]} ({counters[name]:.0f}%)" for name in busy[:2]]
        memory = f" Memory is {counters['memory']:.0f}% busy." if "memory" in busy[2:] else ""
        yield (
            f"On {profile.text}, {model}'s encoding kernel takes "
            f"{kernel.seconds / profile.kernel_seconds:.0%} of the GPU's time, with "
            f"{counters['lanes']:.0f} of a warp's 32 lanes at work{profiles.mark(profile)}. It "
            f"leans most on {units.listed(parts)}.{memory}"
        )


def _languages(results: Results) -> Iterator[str]:
    def on_each_kernel(name: str, other: str, show: units.Show) -> str:
        found = {
            kernel.title + f" with {kernel.case}" * bool(kernel.case): kernel.ratios(
                results, name, other
            )
            for kernel in kernels(results)
        }
        parts = [f"{_span(results, found[x], show)} on {x}" for x in found if found[x]]
        return units.listed(parts)

    names = [name for name in LANGUAGES if name != FIRST]
    shares = [(label(name), on_each_kernel(name, FIRST, units.percent)) for name in names]
    if parts := [f"{name} reaches {share}" for name, share in shares if share]:
        yield f"Of {label(FIRST)}'s speed with the same algorithm, {'; '.join(parts)}."
    if share := on_each_kernel(PLAIN_TRITON, FIRST, units.percent):
        yield (
            "Triton gets there with a few helpers in inline PTX, for shared memory and for a "
            f"warp's votes. Without them it reaches {share}."
        )


def _tuning(results: Results) -> Iterator[str]:
    for kernel in kernels(results)[:1]:
        gains = [x for name in LANGUAGES for x in kernel.ratios(results, name, f"{name}-{NAIVE}")]
        dialect = kernel.ratios(results, f"numba-dialect-{NAIVE}", f"numba-{NAIVE}")
        if gains:
            yield (
                f"A tuned kernel is {_span(results, gains, units.times)} as fast as a naive one in "
                "the same language."
            ) + (
                " Numba's tuned kernels are in a dialect with C's integers and pointers, in which "
                f"the naive one is {_span(results, dialect, units.times)} as fast as in "
                "ordinary Numba."
                if dialect
                else ""
            )


def _ideas(results: Results) -> Iterator[str]:
    for model in ideas.TASKS:
        if not (losses := [each for each in ideas.losses_of(results, model) if each.shares]):
            continue
        most = losses[0]
        slight = sum(min(each.shares.values()) > 1 - _NEGLIGIBLE for each in losses)
        yield (
            f"Of {len(losses)} ideas in the {MODEL_TITLES[model]} kernel, the best is "
            f"{most.title}: without that, {units.span(most.shares.values(), units.percent)} of the "
            f"speed is left{results.stale_mark(*filter(None, most.rows))}."
        ) + f" On every text, {slight} of them bought under {_NEGLIGIBLE:.0%}." * bool(slight)


def _memory(results: Results) -> Iterator[str]:
    rows = results.passed("device_text", contender=FIRST)
    if shares := [(x, x.speed / limit) for x in rows if (limit := results.memory_limit(x.corpus))]:
        yield (
            f"WordPiece runs at {_span(results, shares, units.percent)} of the memory limit, "
            "which is the speed of a kernel that did nothing but read the text and write its ids."
        )


def _from_lists(results: Results) -> Iterator[str]:
    parts = []
    for name in (FIRST, "cpu"):
        ratios = []
        for corpus in CORPORA:
            peers = [x.speed for x in results.passed("first_pass", corpus=corpus, kind=PEER)]
            ours = results.passed("first_pass", corpus=corpus, contender=name, kind=BACKEND)
            ratios += [(row, row.speed / max(peers)) for row in ours if any(peers)]
        if ratios:
            where = "on the GPU" if name == FIRST else "on the CPU"
            parts.append(f"{_span(results, ratios, units.times)} {where}")
    if parts:
        yield (
            "From a Python list, the host's work counts too. Against the fastest other library, "
            f"WordPiece's speed is then {units.listed(parts)}."
        )


def _span(results: Results, figures: Sequence[tuple[Row, float]], show: units.Show) -> str:
    rows, values = zip(*figures, strict=True)
    return units.span(values, show) + results.stale_mark(*rows)
