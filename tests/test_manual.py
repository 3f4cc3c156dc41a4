"""The manual's links lead somewhere, its examples give what they show, and its models run."""

import ast
import re
import shlex

import pytest
from markdown_it import MarkdownIt
from transformers import AutoTokenizer

from tests.tiny import ROOT
from warppiece import Tokenizer
from warppiece._cli import main

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = ("README", "usage", "huggingface", "bpe", "cudf", "hash-files", "files")
"""The recipes and the kernel tutorial have tests of their own."""
HUB = "https://huggingface.co/"
FOLDERS = ("warppiece", "reference", "implementations", "harness", "tests", "examples")
MADE_UP = re.compile("unigram|mine")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [x for token in parsed(page) for x in token.children or () if x.type in kinds]


def links(page):
    return [x.attrs.get("href") or x.attrs["src"] for x in inline(page, "link_open", "image")]


def anchors(page):
    """As GitHub makes them."""
    tokens = parsed(page)
    titles = (tokens[at + 1].content for at, x in enumerate(tokens) if x.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    path = page.parent / name if name else page
    return path.exists() and (not anchor or anchor in anchors(path))


@each_page
def test_every_link_leads_somewhere(page):
    local = (link for link in links(page) if not link.startswith(HUB))
    assert [link for link in local if not leads_somewhere(page, link)] == []


def test_a_broken_link_is_seen():
    assert leads_somewhere(README, "docs/usage.md#the-first-run")
    assert not any(leads_somewhere(README, x) for x in ("docs/no.md", "docs/usage.md#no", "#no"))


@each_page
def test_the_paths_that_it_names_exist(page):
    names = (x.content for x in inline(page, "code_inline"))
    paths = (x for x in names if "/" in x and x.split("/")[0] in FOLDERS and not MADE_UP.search(x))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(README))


def run(code, names):
    """A comment after an expression is its value."""
    lines = code.splitlines()
    for statement in ast.parse(code).body:
        shown = lines[statement.end_lineno - 1].partition("  # ")[2]
        if isinstance(statement, ast.Expr) and shown:
            assert eval(ast.unparse(statement), names) == ast.literal_eval(shown)
        else:
            exec(ast.unparse(statement), names)


def test_a_wrong_value_is_seen():
    run("a = 1  # any remark\n[a, 2]  # [1, 2]", {})
    with pytest.raises(AssertionError):
        run("a = 1\n[a, 2]  # [1, 3]", {})


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [x for x in PAGES if x.stem in WITH_EXAMPLES], ids=lambda x: x.stem
)
def test_its_examples_run_in_turn(page, tmp_path, monkeypatch, request):
    if page.stem == "bpe":
        request.getfixturevalue("tiktoken_cache")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = [x for x in parsed(page) if x.type == "fence" and x.info in ("python", "sh")]
    assert blocks
    names = {}
    for block in blocks:
        if block.info == "python":
            run(block.content, names)
            continue
        for line in block.content.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert (program, main(arguments)) == ("warppiece", 0), line


def models(verdict):
    rows = re.findall(rf"^\|[^|]+\| {verdict} \|(.*)", README.read_text("utf-8"), re.MULTILINE)
    found = re.findall(rf"{HUB}([^)]+)\)", "".join(rows))
    assert found
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", models("yes"))
def test_a_model_that_is_said_to_run_gives_hugging_faces_ids(name):
    text = (ROOT / "examples" / "sample.txt").read_text(encoding="utf-8")
    rows = [text, *text.splitlines()]
    expected = AutoTokenizer.from_pretrained(name)(rows, verbose=False)["input_ids"]
    assert Tokenizer.from_pretrained(name).encode_ragged(rows).to_lists() == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", models("no"))
def test_any_other_is_refused(name):
    with pytest.raises(ValueError, match="supported"):
        Tokenizer.from_pretrained(name)
