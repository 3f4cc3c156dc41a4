"""A document as one HTML file, which runs no script and fetches nothing."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from .document import (
    Block,
    Bullets,
    Cell,
    Fold,
    Heading,
    Paragraph,
    Plots,
    Table,
    Tiles,
    Verbatim,
    printable,
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def write_html(title: str, blocks: Sequence[Block]) -> str:
    style = Path(__file__).with_name("data").joinpath("page.css").read_text("utf-8")
    headings = {i: x.text for i, x in enumerate(blocks) if isinstance(x, Heading) and x.level == 2}
    parts = [_block(block, f"part-{index}") for index, block in enumerate(blocks)]
    if headings:
        links = (f'<a href="#part-{i}">{_text(text)}</a>' for i, text in headings.items())
        # After the first section, which is the summary.
        parts.insert(list(headings)[:2][-1], f"<nav>{' '.join(links)}</nav>")
    page = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<link rel="icon" href="data:,">',
        f"<title>{_text(title)}</title>\n<style>\n{style}</style>",
        f"<main>\n<h1>{_text(title)}</h1>",
        *parts,
        "</main>\n</html>\n",
    ]
    return "\n".join(page)


def _block(block: Block, anchor: str) -> str:
    match block:
        case Heading(text, level):
            return f'<h{level} id="{anchor}">{_text(text)}</h{level}>'
        case Paragraph(text, look):
            return f"<p{_class(look)}>{_text(text)}</p>"
        case Verbatim(text):
            return f"<pre>{_text(text)}</pre>"
        case Bullets(items):
            return "<ul>\n" + "".join(f"<li>{_text(item)}</li>\n" for item in items) + "</ul>"
        case Tiles(cells):
            tiles = (
                f"<div{_class(cell.look)}><b>{_text(cell.text)}</b> {_text(cell.note)}</div>\n"
                for cell in cells
            )
            return f'<div class="tiles">\n{"".join(tiles)}</div>'
        case Table(header, rows):
            titles = "".join(f"<th>{_text(title)}</th>" for title in header)
            body = "".join(f"<tr>{_row(row, len(header))}</tr>\n" for row in rows)
            return f'<div class="table"><table>\n<tr>{titles}</tr>\n{body}</table></div>'
        case Fold(title, blocks):
            inside = "\n".join(_block(x, f"{anchor}-{index}") for index, x in enumerate(blocks))
            return f"<details><summary>{_text(title)}</summary>\n{inside}\n</details>"
        case Plots(plots):
            return f'<div class="plots">\n{"".join(plot.svg for plot in plots)}</div>'


def _row(cells: Sequence[Cell], columns: int) -> str:
    if len(cells) == 1:
        return f'<th colspan="{columns}" class="group">{_text(cells[0].text)}</th>'
    return "".join(
        f"<td{_class(look)}>{_text(text)}{f' <small>{_text(note)}</small>' * bool(note)}</td>"
        for text, note, look in cells
    )


def _class(look: str) -> str:
    return f' class="{look}"' if look else ""


def _text(text: str) -> str:
    return escape(printable(text), quote=False)
