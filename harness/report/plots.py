"""Bar and line plots as SVG. They are as narrow as a phone, so their text never shrinks."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, NamedTuple

from ..languages import LANGUAGES
from .document import Plot, printable

WIDTH = 350
SVG_START = '<svg class="warppiece"'

_INK, _QUIET, _GRID = "#1b1f24", "#57606a", "#e3e6ea"
_COLOURS = {name: language.colour for name, language in LANGUAGES.items()} | {
    "cpu": "#e69f00",
    "nanotoken": "#cc79a7",
    "tokenizers": "#56b4e9",
    "transformers": "#444444",
}
_OTHER_COLOUR = "#9aa2ab"
_BAR_STEP = 23
_POINTS_PER_INCH = 72  # and a point is shown as a pixel
_STYLE: Any = {
    "font.size": 12,
    "text.color": _INK,
    "text.parse_math": False,  # a name from a record stays text
    "svg.fonttype": "none",
    "xtick.color": _QUIET,
    "ytick.color": _QUIET,
    "grid.color": _GRID,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}


class Bar(NamedTuple):
    name: str
    value: float
    label: str


class Axis(NamedTuple):
    """It is logarithmic."""

    ticks: Sequence[float]
    show: Callable[[float], str]
    title: str = ""


def decades(values: Sequence[float]) -> list[float]:
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    return [10.0**power for power in range(low, high + 1)]


def bars(name: str, title: str, groups: Mapping[str, Sequence[Bar]], width: int = WIDTH) -> Plot:
    """All groups share one linear scale from zero."""
    rows: list[Bar | str] = []
    for heading, group in groups.items():
        rows += [heading, *group] if heading else group
    places = [place for place, row in enumerate(rows) if isinstance(row, Bar)]
    every = [row for row in rows if isinstance(row, Bar)]
    with _drawing(name, title, width, 40 + _BAR_STEP * len(rows)) as (axes, finish):
        colours = [(_colour(bar.name), 0.45 if bar.name.endswith("-naive") else 1) for bar in every]
        drawn = axes.barh(places, [bar.value for bar in every], color=colours)
        axes.bar_label(drawn, [printable(bar.label) for bar in every], padding=4)
        axes.set_yticks(places, [printable(bar.name[:20]) for bar in every], color=_INK)
        axes.set(xticks=[], ylim=(len(rows) - 0.5, -0.5))
        for place, row in enumerate(rows):
            if isinstance(row, str):
                axes.text(0, place, printable(row), color=_QUIET, va="center")
        return finish()


def lines(
    name: str,
    title: str,
    x_axis: Axis,
    y_axis: Axis,
    series: Mapping[str, Sequence[tuple[float, float]]],
    mark: tuple[float, str] | None = None,
) -> Plot:
    """`mark` is a vertical line and its label."""
    with _drawing(name, title, WIDTH, 310) as (axes, finish):
        for index, (label, points) in enumerate(series.items()):
            size = 6 if index else 10  # the next is drawn over the first, and is often as fast
            style = {"color": _colour(label), "marker": "o", "markersize": size}
            axes.loglog(*zip(*points, strict=True), label=printable(label), clip_on=False, **style)
        for side, axis in ((axes.xaxis, x_axis), (axes.yaxis, y_axis)):
            side.set_ticks(axis.ticks, list(map(axis.show, axis.ticks)))
            side.set_label_text(axis.title, color=_QUIET)
        axes.set(xlim=(x_axis.ticks[0], x_axis.ticks[-1]), ylim=(y_axis.ticks[0], y_axis.ticks[-1]))
        axes.minorticks_off()
        axes.grid()
        if mark:
            axes.axvline(mark[0], color=_INK, linestyle="--", linewidth=1, label=mark[1])
        axes.figure.legend(loc="outside lower left", ncols=2, frameon=False)
        return finish()


@contextmanager
def _drawing(
    name: str, title: str, width: int, height: int
) -> Iterator[tuple[Any, Callable[[], Plot]]]:
    """Gives the axes, and a function that makes the plot of them."""
    try:
        from matplotlib import figure, style
    except ImportError:
        raise ValueError("the report's plots need matplotlib: install the `report` extra") from None

    def finish() -> Plot:
        canvas.savefig(file := io.StringIO(), format="svg")
        # Many go into one page, where their ids and style sheets would clash.
        body = file.getvalue().partition("</metadata>")[2]
        body = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>|\n *(?=<)', "", body)
        body = re.sub("<[^>]*>", lambda tag: _shortened(tag[0]), body)
        head = (
            f'{SVG_START} xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}">'
        )
        svg = f"{head}<title>{escape(printable(title))}</title>{body.replace('xlink:', '')}"
        return Plot(name, title, svg)

    with style.context(["default", _STYLE | {"svg.hashsalt": name}]):
        size = width / _POINTS_PER_INCH, height / _POINTS_PER_INCH
        canvas = figure.Figure(size, layout="constrained")
        canvas.suptitle(printable(title), x=8 / width, ha="left", size=12, weight="bold")
        yield canvas.subplots(), finish


def _shortened(tag: str) -> str:
    """A hundredth of a pixel and three fonts are enough, and keep the page small."""
    tag = re.sub(r"(\.\d\d)\d+", r"\1", tag)
    return re.sub(r"'DejaVu Sans'[^;\"]*", "Helvetica,Arial,sans-serif", tag)


def _colour(name: str) -> str:
    return _COLOURS.get(name.partition(" ")[0].partition("-")[0], _OTHER_COLOUR)
