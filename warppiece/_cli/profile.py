"""`warppiece profile`. The harness is imported only when it runs, as no other command needs it."""

import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from warppiece.implementations.models import MODELS
from warppiece.implementations.registry import AUTO, BackendUnavailableError, backend_class

from .options import option
from .source import say_source

if TYPE_CHECKING:
    from warppiece.harness.targets import Target

_MIB = 1 << 20
_EMULATED_BYTES = 8 << 10


def run(
    backend: Annotated[
        list[str] | None,
        option("A GPU backend, or module:Class; may be repeated. The default is cupy."),
    ] = None,
    model: Annotated[
        list[str] | None,
        option(
            "A hub name, a folder, a vocabulary's file or tiktoken:NAME; or wordpiece (the "
            "default) or bpe, for the benchmarks' vocabulary. May be repeated."
        ),
    ] = None,
    text: Annotated[
        list[str] | None,
        option(
            "A UTF-8 file with a row on each line; or english (the default), logs, multilingual "
            "or code, for the benchmarks' text. May be repeated."
        ),
    ] = None,
    everything: Annotated[
        bool, option("Both models in all three languages, on three texts.", "--all")
    ] = False,
    size: Annotated[
        float, Option(min=0.001, max=1 << 20, help="The MiB that the text is repeated to fill.")
    ] = 256,
    counters: Annotated[bool, Option(help="Read the GPU's counters with `ncu`.")] = True,
    sweep: Annotated[
        bool, option("Check and time other values of the tuning constants.", "--sweep")
    ] = False,
    dump: Annotated[
        Path | None, option("Write PTX, cubin and SASS here. It needs no GPU.", metavar="DIR")
    ] = None,
    arch: Annotated[
        str | None, option("With no GPU, what to compile for. The default is sm_90.")
    ] = None,
    record: Annotated[
        Path | None, option("Keep the profiles in this file, for the report.")
    ] = None,
    json: Annotated[bool, option("Print the record in place of the tables.", "--json")] = False,
) -> None:
    """Show where the time of a GPU backend's kernels goes."""
    from warppiece.harness.languages import LANGUAGES
    from warppiece.harness.profile.printing import describe
    from warppiece.harness.profile.profiler import Options, profile
    from warppiece.harness.profile.workload import load_workloads
    from warppiece.harness.targets import Mode
    from warppiece.harness.timing import texts
    from warppiece.harness.timing.record import FAILED, OK

    targets = [*map(_target, dict.fromkeys(backend or (LANGUAGES if everything else ["cupy"])))]
    idle = next((target for target in targets if target.mode is not Mode.GPU), None)
    if record and idle:
        raise ValueError(f"a record is of a run on a GPU, and there is none: {idle.reason}")
    if record and record.is_dir():
        raise IsADirectoryError(f"{record} is a folder: give --record a file's name")
    if arch and not re.fullmatch(r"sm_\d{2,3}", arch):
        raise ValueError(f"--arch takes a name such as sm_90, not {arch!r}")
    if arch and not idle:
        raise ValueError("with a GPU, the code is the one that runs there: leave out --arch")
    if dump:
        dump.mkdir(parents=True, exist_ok=True)
    data = Path(given) if (given := os.environ.get("WARPPIECE_DATA")) else None
    if data and (missing := texts.missing_files(data)):
        raise FileNotFoundError(f"{missing[0]} is missing: see docs/benchmarks.md for the files")

    say_source(target.name for target in targets)
    with TemporaryDirectory(prefix="warppiece-profile-") as scratch:
        workloads = load_workloads(
            [*dict.fromkeys(model or (MODELS if everything else ["wordpiece"]))],
            [*dict.fromkeys(text or (texts.MODELS if everything else ["english"]))],
            min(int(size * _MIB), _EMULATED_BYTES) if idle else int(size * _MIB),
            texts.Library(data, Path(scratch)),
        )
        for target in targets:
            if not {each.model for each in workloads} & set(backend_class(target.name).models):
                lack = f"it has no kernel for a {workloads[0].model!r} model"
                raise BackendUnavailableError(target.name, lack)
        options = Options(counters, sweep, dump and dump.resolve(), arch and arch[len("sm_") :])
        found, files = profile(targets, workloads, options, Path(scratch))
    if record:
        found.save(record)
    print(found.to_json() if json else describe(found))
    if files:
        print(f"wrote {len(files)} files in {dump}", file=sys.stderr)
    # A setting that does not compile has only shown a limit. One with wrong ids has shown a bug.
    statuses = {each.status for each in found.profiles}
    statuses |= {x.status for each in found.profiles for x in each.sweep} - {FAILED}
    if statuses - {OK}:
        raise Exit(1)


def _target(name: str) -> "Target":
    from warppiece.harness.targets import find_target

    target = find_target("cupy" if name == AUTO else name)
    if not backend_class(target.name).on_device:
        raise ValueError(f"{name} has no GPU kernel to profile: `pytest --benchmark` times it")
    return target
