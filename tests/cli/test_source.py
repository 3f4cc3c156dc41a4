import json

import pytest

from tests.tiny import ROOT
from warppiece._cli import main

SOURCE = "from tests.plugins import NoSpans\nclass Mine(NoSpans): pass\n"


@pytest.fixture
def said(tmp_path, capsys):
    def run(backend):
        options = ["--backend", backend, "--seconds", "0", "--findings", str(tmp_path)]
        main(["fuzz", "--model", "wordpiece", "--workers", "1", *options])
        return capsys.readouterr().err

    return run


def test_it_says_which_source_runs(said, monkeypatch):
    monkeypatch.chdir(ROOT / "docs")
    output = said("reference")
    assert f"running {ROOT / 'warppiece'}\n" in output
    assert "warning" not in output


@pytest.mark.parametrize("inside", [".", "implementations"])
def test_it_warns_in_a_checkout_that_does_not_run(said, tmp_path, monkeypatch, capsys, inside):
    for file in ("warppiece/__init__.py", "implementations/registry.py"):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).touch()
    monkeypatch.chdir(tmp_path / inside)
    warning = f"warning: this is the checkout {tmp_path}, but the source that runs is {ROOT}"
    assert warning in said("reference")
    main(["report"])
    assert warning in capsys.readouterr().err


@pytest.mark.parametrize("is_editable", [False, True])
def test_it_warns_of_a_plugin_that_is_a_copy(said, tmp_path, monkeypatch, is_editable):
    module, original, site = f"mine_{is_editable}", tmp_path / "my folder", tmp_path / "site"
    for folder in (original, site, site / "mine-1.dist-info"):
        folder.mkdir()
    (site / f"{module}.py").write_text(SOURCE)
    origin = {"url": original.as_uri(), "dir_info": {"editable": is_editable}}
    (site / "mine-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    (site / "mine-1.dist-info/RECORD").write_text(f"{module}.py,,\n")
    monkeypatch.syspath_prepend(site)
    output = said(f"{module}:Mine")
    assert f"is from {site / module}.py" in output
    assert (f"edits in {original} are not run" in output) != is_editable

    (tmp_path / f"{module}.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    assert f"edits in {tmp_path} are not run" in said(f"{module}:Mine")
