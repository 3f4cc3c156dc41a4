"""A document as Markdown for a code host. Its plots are files of their own."""

import re
from collections.abc import Sequence
from html import escape

from .document import (
    Block,
    Bullets,
    Cell,
    Fold,
    Heading,
    Look,
    Paragraph,
    Plots,
    Table,
    Tiles,
    Verbatim,
    printable,
)

# An underscore inside a word is no markup. A colon or a dot may start a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def write_markdown(blocks: Sequence[Block], plot_folder: str) -> str:
    return "\n\n".join(_block(block, plot_folder) for block in blocks) + "\n"


def _block(block: Block, plot_folder: str) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_text(text)}"
        case Paragraph(text, look):
            return _cell(Cell(text, look=look))
        case Verbatim(text):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
            return f"{fence}\n{printable(text)}\n{fence}"
        case Bullets(items):
            return "\n".join(f"- {_text(item)}" for item in items)
        case Tiles(cells):
            return "\n".join(f"- **{_text(cell.text)}** {_text(cell.note)}" for cell in cells)
        case Table(header, rows):
            lines = [list(map(_text, header)), ["---", *["--:"] * (len(header) - 1)]]
            lines += [_row(row, len(header)) for row in rows]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Fold(title, blocks):
            summary = escape(" ".join(printable(title).split()), quote=False)
            inside = write_markdown(blocks, plot_folder)
            return f"<details><summary>{summary}</summary>\n\n{inside}\n</details>"
        case Plots(plots):
            return "\n".join(f"![{_text(x.title)}]({plot_folder}/{x.name}.svg)" for x in plots)


def _row(cells: Sequence[Cell], columns: int) -> list[str]:
    if len(cells) == 1:
        return [f"**{_text(cells[0].text)}**", *[""] * (columns - 1)]
    return list(map(_cell, cells))


def _cell(cell: Cell) -> str:
    text = _text(cell.text)
    text = f"**{text}**" if cell.look in (Look.BEST, Look.BAD) else text
    return f"{text} ({_text(cell.note)})" if cell.note else text


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
