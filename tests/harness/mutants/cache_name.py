"""Prints the name under which a backend would cache its kernel, after planting any mutants."""

import sys

from warppiece.harness.fuzz.models import spec_class
from warppiece.harness.mutants import MUTANTS, plant
from warppiece.implementations.host import disk_cache


def print_name(name, *_):
    print(name)
    sys.exit()


def cpu(tables):
    from warppiece.implementations.cpu.backend import CpuBackend

    CpuBackend(tables)


def numba(tables):
    from warppiece.implementations.numba.launcher import machine_code
    from warppiece.implementations.numba.wordpiece.launch import build_for

    machine_code(build_for(tables, False), "90")


def triton(tables):
    from warppiece.implementations.triton.wordpiece.launch import kernel_for

    kernel_for(tables, False).binary(90)


if __name__ == "__main__":
    backend, *mutants = sys.argv[1:]
    plant(*(MUTANTS[name].patch for name in mutants))
    disk_cache.load_or_compile = print_name
    globals()[backend](spec_class("wordpiece")().build_tables(0))
