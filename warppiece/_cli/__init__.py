"""The command line. Each command is a module with a function `run`."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from warppiece import __version__
from warppiece.implementations.registry import BackendUnavailableError

from . import backends, count, encode, fuzz, hash_vocab, profile, report

_FAILED = 1
_BAD_INPUT = 2

app = typer.Typer(
    help="Exact WordPiece and BPE tokenization on the GPU and the CPU.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
)
app.command("encode")(encode.run)
app.command("count")(count.run)
app.command("hash-vocab")(hash_vocab.run)
app.command("backends")(backends.run)
app.command("fuzz")(fuzz.run)
app.command("profile")(profile.run)
app.command("report")(report.run)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"warppiece {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Each error or warning is one line."""
    command = typer.main.get_command(app)
    given = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", str(message))
            with command.make_context("warppiece", given) as context:
                command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        _drop_unwritten_output()
    except KeyboardInterrupt:
        _report("error", "interrupted")
        return 130
    except Exception as error:
        status, message = _explain(error)
        _report("error", message)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_unwritten_output()
        return status
    return 0


def _explain(error: Exception) -> tuple[int, str]:
    if hasattr(error, "format_message"):  # a usage error, whose class typer does not export
        return _BAD_INPUT, f"{error.format_message()} (see --help)"
    if isinstance(error, OSError):
        # Ours have no number and are about a name that was given. A full disk has one.
        return _BAD_INPUT if error.errno is None else _FAILED, str(error)
    if isinstance(error, ValueError | BackendUnavailableError):
        return _BAD_INPUT, str(error)
    return _FAILED, f"{type(error).__name__}: {error}"


def _report(kind: str, message: str) -> None:
    print(f"warppiece: {kind}: {' '.join(message.splitlines())}", file=sys.stderr)


def _drop_unwritten_output() -> None:
    """Python would try to flush standard output again on exit, and print that it could not."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
