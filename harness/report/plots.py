"""Bar and line plots as small SVG. They are as narrow as a phone, so their text never shrinks."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from warppiece.harness.report.document import Plot, printable

WIDTH = 350
SVG_START = '<svg class="warppiece"'

_INK, _QUIET, _GRID = "#1b1f24", "#57606a", "#e3e6ea"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {
    "cupy": "#0072b2",
    "numba": "#009e73",
    "triton": "#d55e00",
    "cpu": "#e69f00",
    "nanotoken": "#cc79a7",
    "tokenizers": "#56b4e9",
    "transformers": "#444444",
}
_OTHER_COLOUR = "#9aa2ab"
_CHARACTER_WIDTH = 7
_BAR_STEP = 23


class Bar(NamedTuple):
    name: str
    value: float
    label: str


class Axis(NamedTuple):
    """It is logarithmic."""

    ticks: Sequence[float]
    show: Callable[[float], str]
    title: str = ""

    def place(self, value: float, start: float, end: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return start + (end - start) * math.log(value / low) / math.log(high / low)


def decades(values: Sequence[float]) -> list[float]:
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    return [10.0**power for power in range(low, high + 1)]


def bars(name: str, title: str, groups: Mapping[str, Sequence[Bar]], width: int = WIDTH) -> Plot:
    """All groups share one linear scale from zero."""
    every = [bar for group in groups.values() for bar in group]
    left = min(max(len(bar.name) for bar in every), 18) * _CHARACTER_WIDTH + 14
    room = width - left - max(len(bar.label) for bar in every) * _CHARACTER_WIDTH - 16
    longest = max(bar.value for bar in every) or 1
    parts, y = [], 28.0
    for heading, group in groups.items():
        if heading:
            parts.append(_text(8, y + 16, heading, fill=_QUIET))
            y += _BAR_STEP + 1
        for bar in group:
            length = max(room * bar.value / longest, 1)
            faint = ' opacity=".45"' * bar.name.endswith("-naive")
            parts += [
                _text(left - 6, y + 14, bar.name[:18], anchor="end"),
                f'<rect x="{left}" y="{y + 1:g}" width="{length:.1f}" height="17" rx="2" '
                f'fill="{_colour(bar.name)}"{faint}/>',
                _text(left + length + 5, y + 14, bar.label),
            ]
            y += _BAR_STEP
        y += 6
    return _plot(name, title, width, y, parts)


def lines(
    name: str,
    title: str,
    x_axis: Axis,
    y_axis: Axis,
    series: Mapping[str, Sequence[tuple[float, float]]],
    mark: tuple[float, str] | None = None,
) -> Plot:
    """`mark` is a vertical line and its label."""
    left, right, top, bottom = 70, WIDTH - 24, 38, 228
    parts = []
    for tick in y_axis.ticks:
        y = y_axis.place(tick, bottom, top)
        parts += [
            f'<path d="M{left} {y:.1f}H{right}" stroke="{_GRID}"/>',
            _text(left - 6, y + 4, y_axis.show(tick), anchor="end", fill=_QUIET),
        ]
    for tick in x_axis.ticks:
        x = x_axis.place(tick, left, right)
        parts += [
            f'<path d="M{x:.1f} {top}V{bottom}" stroke="{_GRID}"/>',
            _text(x, bottom + 18, x_axis.show(tick), anchor="middle", fill=_QUIET),
        ]
    parts.append(_text((left + right) / 2, bottom + 36, x_axis.title, "middle", _QUIET))
    if mark:
        x = x_axis.place(mark[0], left, right)
        is_left = x < (left + right) / 2
        parts += [
            f'<path d="M{x:.1f} {top}V{bottom}" stroke="{_INK}" stroke-dasharray="4 3"/>',
            _text(x + (5 if is_left else -5), top + 15, mark[1], "start" if is_left else "end"),
        ]
    x, y = 8, bottom + 60
    for index, (label, points) in enumerate(series.items()):
        colour = _colour(label)
        places = [
            (f"{x_axis.place(a, left, right):.1f}", f"{y_axis.place(b, bottom, top):.1f}")
            for a, b in points
        ]
        path = " ".join(map(",".join, places))
        radius = 3 if index else 5  # the next is drawn over the first, and is often as fast
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{a}" cy="{b}" r="{radius}" fill="{colour}"/>' for a, b in places]
        length = len(label) * _CHARACTER_WIDTH + 28
        x, y = (8, y + 20) if x + length > WIDTH else (x, y)
        key = f'<circle cx="{x + 5}" cy="{y - 4:g}" r="5" fill="{colour}"/>'
        parts += [key, _text(x + 14, y, label)]
        x += length
    return _plot(name, title, WIDTH, y + 12, parts)


def _plot(name: str, title: str, width: int, height: float, parts: list[str]) -> Plot:
    svg = [
        f'{SVG_START} xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height:g}" '
        f'viewBox="0 0 {width} {height:g}" role="img" font-size="13" fill="{_INK}" '
        'font-family="Helvetica,Arial,sans-serif">',
        f"<title>{escape(printable(title))}</title>",
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        f'<g font-weight="bold">{_text(8, 19, title)}</g>',
        *parts,
        "</svg>\n",
    ]
    return Plot(name, title, "\n".join(svg))


def _text(x: float, y: float, text: str, anchor: str = "start", fill: str = "") -> str:
    style = f' text-anchor="{anchor}"' * (anchor != "start") + f' fill="{fill}"' * bool(fill)
    return f'<text x="{x:.1f}" y="{y:.1f}"{style}>{escape(printable(text))}</text>'


def _colour(name: str) -> str:
    return _COLOURS.get(name.partition(" ")[0].partition("-")[0], _OTHER_COLOUR)
