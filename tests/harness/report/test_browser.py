"""The page in a real browser: Chromium from PATH, or the one that CHROMIUM names."""

import os
import shutil

import pytest

from tests.conftest import ROOT
from tests.harness.report import invented
from warppiece.harness.report.build import build_report
from warppiece.harness.timing.record import FAILED

pytestmark = pytest.mark.slow

WIDTHS = {"phone": 375, "desktop": 1280}
MOST_HEIGHT = {"phone": 10_000, "desktop": 7000}
UNFOLD = "document.querySelectorAll('details').forEach(node => node.open = true)"
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("p, li, td, small, text")].map(
    node => parseFloat(getComputedStyle(node).fontSize) * (node.getScreenCTM?.().a ?? 1)))"""
CUT_OFF = """() => [
    ...[...document.querySelectorAll("html, .table")].filter(x => x.scrollWidth > x.clientWidth),
    ...[...document.querySelectorAll("text")].filter(node => {
        const box = node.getBoundingClientRect(), plot = node.closest("svg").getBoundingClientRect()
        return box.left < plot.left || box.right > plot.right || box.bottom > plot.bottom
    }),
].map(node => node.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="it is in the `examples` extra")
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (path := os.environ.get("CHROMIUM") or next(filter(None, found), None)):
        pytest.skip("needs Chromium: install your system's `chromium`, or set CHROMIUM to one")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture(scope="module")
def invented_page(tmp_path_factory):
    record, folder = invented.benchmarks(), tmp_path_factory.mktemp("report")
    invented.write(folder, invented.profile_record())
    invented.with_workbench(record)
    record.machine["gpu"]["card"] = "<script>document.title=1</script>"
    record.add(invented.row("first_pass", "<b>x</b>", "logs", size=invented.MIB))
    failed = invented.row("device_text", "triton", "logs", reason=invented.HOSTILE)
    failed.status = FAILED
    record.add(failed)
    invented.write(folder, record, invented.campaign(), invented.mutants())
    build_report(folder, invented.SOURCES | {"numba": "new"}).save(folder)
    return folder / "index.html"


@pytest.mark.parametrize("screen", WIDTHS)
@pytest.mark.parametrize("which", ["invented", "committed"])
def test_the_page_is_quiet_and_readable(browser, invented_page, which, screen):
    path = invented_page if which == "invented" else ROOT / "reports" / "index.html"
    if not path.exists():
        pytest.skip("no report has been committed")
    page = browser.new_page(viewport={"width": WIDTHS[screen], "height": 700})
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri(), wait_until="networkidle")
    assert (complaints, requests) == ([], [path.as_uri()])
    table = page.locator("table").first.bounding_box()
    assert table["y"] + table["height"] < 700
    assert page.evaluate("document.body.scrollHeight") < MOST_HEIGHT[screen]
    page.evaluate(UNFOLD)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(SMALLEST_TEXT) >= 11.5


def test_text_from_records_stays_text(browser, invented_page):
    page = browser.new_page()
    page.goto(invented_page.as_uri())
    assert page.locator("script, img, td b, svg b").count() == 0
    assert page.title() == "warppiece benchmarks"
    for place in ("pre", "li"):
        assert page.locator(place, has_text='<img src=x onerror="document.title=1">').count() == 1
    assert page.locator("svg text", has_text="<b>x</b>").count() == 1
