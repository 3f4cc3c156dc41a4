"""Prints the requirements of pyproject.toml, each held at its lower bound.

A resolver that is asked for the lowest versions passes over a bound that it cannot install.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

# The CUDA 13 extras cannot join these. Their bounds are the versions of `make test-gpu-versions`.
EXTRAS = ["dask", "fuzz", "report", "numba-cuda12", "test-tools"]
# torch is several GB, and transformers would lift huggingface_hub and typer off their bounds.
LEFT_OUT = ["torch", "transformers"]
# A later click works too, but warns of names that typer imports until 0.26.
ALSO = ["click<8.5"]

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]


def expand(requirements: list[str]) -> Iterator[str]:
    for requirement in requirements:
        if own := re.fullmatch(r"warppiece\[(.+)\]", requirement):
            for extra in own[1].split(","):
                yield from expand(PROJECT["optional-dependencies"][extra])
        else:
            yield requirement


def main() -> None:
    bounds: dict[str, list[str]] = {}
    for requirement in expand([*PROJECT["dependencies"], f"warppiece[{','.join(EXTRAS)}]"]):
        bound = re.match(r"([^<>=;]+)[>=]=([\d.]+)", requirement)
        if bound is None:
            raise SystemExit(f"{requirement} must begin with a lower bound")
        bounds.setdefault(bound[1], []).append(bound[2])
    for name, versions in bounds.items():
        if name not in LEFT_OUT:
            print(f"{name}=={min(versions, key=lambda text: [*map(int, text.split('.'))])}")
    print(*ALSO, sep="\n")


if __name__ == "__main__":
    main()
