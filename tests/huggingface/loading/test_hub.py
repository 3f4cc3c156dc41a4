"""Loading by name from a hub that stalls, fails and changes."""

import json
import threading

import pytest

from tests.formats.bpe.support import two_files
from tests.huggingface.loading.mock_hub import NAME, MockHub
from tests.tiny import IDS, PIECES, run_python

CASED = {"vocab.txt": "\n".join(PIECES), "tokenizer_config.json": '{"do_lower_case": false}'}
UNCASED = CASED | {"tokenizer_config.json": '{"do_lower_case": true}'}
KEPT, LOWERED = str(IDS["Hello"]), str(IDS["hello"])

LOAD = """
import json, sys
from warppiece import Tokenizer
try:
    tok = Tokenizer.from_pretrained(sys.argv[1], backend="reference", **json.loads(sys.argv[2]))
    print(*tok.encode("Hello", add_special_tokens=False))
except OSError as error:
    print(error)
"""
NOT_FETCHED = "could not be fetched from the Hugging Face hub or its cache"


@pytest.fixture
def hub():
    with MockHub() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.closing.set()
        server.shutdown()
        thread.join()


@pytest.fixture
def load(hub, tmp_path):
    """The id of "Hello", or the error. The hub's library reads its settings once in a process."""

    def run(name=NAME, offline=False, **keywords):
        env = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": str(int(offline)),
            "HF_HUB_ETAG_TIMEOUT": "1" if hub.stalls else "60",
            "HF_HUB_DOWNLOAD_TIMEOUT": "60",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        done = run_python("-c", LOAD, name, json.dumps({"token": False} | keywords), env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


def test_only_data_files_are_downloaded_and_only_once(hub, load):
    hub.commit({f"text/{name}": text for name, text in (CASED | {"own.py": ""}).items()})
    assert load(subfolder="text") == load(subfolder="text") == KEPT
    assert load(subfolder="text", offline=True) == KEPT
    assert hub.downloads == ["text/tokenizer_config.json", "text/vocab.txt"]
    assert load(subfolder="text", force_download=True) == KEPT
    assert len(hub.downloads) == 4


def test_bpe_in_two_files_with_its_chat_templates(hub, load):
    files = two_files() | {"chat_template.jinja": "a", "additional_chat_templates/b.jinja": "b"}
    files["vocab.json"] = json.dumps(files["vocab.json"])
    hub.commit(files | {"additional_chat_templates/own.py": ""})
    online = load()
    assert online.replace(" ", "").isdigit()
    assert load(offline=True) == online
    assert sorted(hub.downloads) == sorted(files)


@pytest.mark.parametrize("where", ["/", "/resolve/"], ids=["everything", "the files"])
def test_a_cached_model_loads_when_the_hub_stalls(hub, load, where):
    hub.commit(CASED)
    assert load() == KEPT
    hub.stalls = where
    assert load() == KEPT


def test_a_stalled_hub_is_an_error_where_the_cache_cannot_stand_in(hub, load):
    hub.commit(CASED)
    hub.stalls = "/"
    assert "timed out" in load()
    hub.stalls = None
    assert load() == KEPT
    hub.stalls = "/"
    assert "timed out" in load(force_download=True)


@pytest.mark.parametrize("pinned", [False, True], ids=["branch", "commit"])
def test_a_failed_download_leaves_nothing_that_loads_without_its_settings(hub, load, pinned):
    commit = hub.commit(CASED | {"config.json": "{}"})
    revision = commit if pinned else None
    hub.fails = "tokenizer_config.json"
    assert NOT_FETCHED in load(revision=revision)
    assert NOT_FETCHED in load(revision=revision, offline=True)
    hub.fails = None
    assert load(revision=revision) == load(revision=revision, local_files_only=True) == KEPT


def test_a_failed_update_leaves_the_last_whole_commit_for_offline_use(hub, load):
    hub.commit(UNCASED)
    assert load() == LOWERED
    hub.commit(CASED)
    hub.fails = "tokenizer_config.json"
    assert NOT_FETCHED in load()
    assert load(offline=True) == LOWERED
    hub.fails = None
    assert load() == load(offline=True) == KEPT


def test_what_the_hub_lacks_is_named(hub, load):
    hub.commit({"config.json": "{}", "spiece.model": ""})
    assert "has neither tokenizer.json nor vocab.txt" in load()
    assert "Revision Not Found" in load(revision="v2")
    assert "Repository Not Found" in load("owner/other")
