import pytest

import warppiece
from warppiece._cli import main


@pytest.mark.parametrize("arguments", [["--version"], ["--version", "backends"]])
def test_version_prints_one_line_and_does_nothing_else(arguments, capsys):
    assert main(arguments) == 0
    assert capsys.readouterr() == (f"warppiece {warppiece.__version__}\n", "")


def test_help_describes_the_program_and_offers_the_version(capsys):
    assert main(["--help"]) == 0
    out = capsys.readouterr().out
    assert "Exact WordPiece" in out
    assert "--version" in out


@pytest.mark.parametrize("command", ["encode", "hash-vocab", "backends", "fuzz", "report"])
def test_each_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: warppiece {command} ")
