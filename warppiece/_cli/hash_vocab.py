"""`warppiece hash-vocab`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from warppiece._cudf.hash_vocab import hash_vocab
from warppiece.reference.cudf.hash_builder import CUDF_SEED


class Generator(StrEnum):
    CURRENT = "current"
    LEGACY = "legacy"


def run(
    vocab: Annotated[Path, typer.Argument(metavar="VOCAB", help="A vocab.txt, a token a line.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The hash file to write.")],
    seed: Annotated[
        int, typer.Option(help="Seed of the search; the default is cuDF's.")
    ] = CUDF_SEED,
    generator: Annotated[
        Generator, typer.Option(help="cuDF's random numbers from 24.12 on, or before that.")
    ] = Generator.CURRENT,
) -> None:
    """Write the cuDF hash file of a vocabulary."""
    hash_vocab(vocab, output, seed=seed, generator=generator.value)
