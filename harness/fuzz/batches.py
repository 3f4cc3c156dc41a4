"""From a small recipe to a batch. Each shape is a function that writes rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random

from .case import COLLISION, Batch, Call, Case, Rerun
from .lexicon import Lexicon
from .models import writer_class
from .writer import Writer

ALIGNMENT = 16

_LONGEST_FILLER = 4096
_MOST_RARE_ROWS = 65  # more would test little but the `cpu` backend
_MOST_PACKED_ROWS = 20_000
_MOST_PACKED_BYTES = 1 << 16  # with every row as long as the longest


class Feature(StrEnum):
    """What is laid across an edge."""

    WORD = "word"
    CHARACTER = "character"
    ADDED_TOKEN = "added token"
    ROW_BOUNDARY = "row boundary"
    EMPTY_ROWS = "empty rows"


@dataclass(frozen=True, order=True)
class Edge:
    """A backend divides its work after `size` bytes, once its chunks are `chunk_bytes`."""

    name: str
    size: int
    chunk_bytes: int


@dataclass(frozen=True)
class AcrossEdge:
    edge: Edge
    feature: Feature


@dataclass(frozen=True)
class RowCount:
    count: int


class Shape(StrEnum):
    PROSE = "prose"
    LONG_ROWS = "long rows"
    RUNS = "runs"
    WORD_LIMIT = "word limit"
    STRETCHED = "stretched"
    BLANK = "blank"


@dataclass(frozen=True)
class BatchRecipe:
    shape: Shape | AcrossEdge | RowCount
    is_sliced: bool
    is_damaged: bool
    chunk_bytes: int
    call: Call
    rerun: Rerun
    seed: int


def make_case(lexicon: Lexicon, recipe: BatchRecipe) -> Case:
    rng = Random(recipe.seed)
    writer = writer_class(lexicon.spec.model)(lexicon, rng)
    shape, chunk_bytes = recipe.shape, recipe.chunk_bytes
    before = after = b""
    skew = 0
    if recipe.is_sliced:
        before, after = (_neighbour(writer) for _ in range(2))
        skew = rng.randrange(ALIGNMENT)

    if isinstance(shape, AcrossEdge):
        # An edge may count from the first byte or from the aligned address below it.
        position = shape.edge.size - rng.choice([0, (skew + len(before)) % ALIGNMENT])
        position = position * rng.choice([1, 1, 1, 2]) + rng.choice([0, 0, 0, rng.randint(-20, 4)])
        rows = _across(writer, max(position, 1), shape.feature)
        count, chunk_bytes = len(rows), shape.edge.chunk_bytes
    elif isinstance(shape, RowCount):
        count = shape.count
        if lexicon.spec.has_rare_tokens():
            count = min(count, _MOST_RARE_ROWS)
        rows = _short_rows(writer, count)
    else:
        rows = [row.encode() for row in _SHAPES[shape](writer)]
        count = len(rows)
    if recipe.is_damaged and rows:
        _damage(writer, rows)
    if chunk_bytes and count > 2048:
        chunk_bytes = max(chunk_bytes, count // 2)  # or it would take thousands of launches

    layout = before, after, skew, chunk_bytes, rng.randrange(1000)
    batch = Batch(tuple(rows), count, *layout, _affordable(recipe.call, rows, count), recipe.rerun)
    collides = writer.used_impostor and any(
        f" {word} ".encode() in row for word in lexicon.impostors for row in set(rows)
    )
    return Case(lexicon.spec, batch, lexicon.labels | ({COLLISION} if collides else set()))


def _affordable(call: Call, rows: list[bytes], count: int) -> Call:
    """Padding multiplies a batch's size, and the windows of a pair multiply each other."""
    longest = max(map(len, rows), default=0)
    if call.is_packed and (count > _MOST_PACKED_ROWS or count * longest > _MOST_PACKED_BYTES):
        return Call()
    if call.overflow and count * longest**2 > _MOST_PACKED_BYTES:
        return replace(call, pairs=False)
    return call


def _neighbour(writer: Writer) -> bytes:
    """What lies beside a slice, and would change its tokens if it were read."""
    text = writer.rng.choice([writer.plain_word(3), writer.added_token(), writer.prose(4), ""])
    return writer.rng.choice([text.encode(), text.encode(), writer.not_utf8()])


def _across(writer: Writer, position: int, feature: Feature) -> list[bytes]:
    rng, own = writer.rng, writer.own_feature()
    if feature in (Feature.ROW_BOUNDARY, Feature.EMPTY_ROWS):
        # Something that would be one token if the rows were run together.
        whole = own or rng.choice([writer.known_word(), writer.added_token()])
        cut = rng.randint(0, len(whole))
        head, tail = whole[:cut].encode(), whole[cut:].encode()
        empties = rng.choice([2, 3, 31, 32, 33, 70]) if feature is Feature.EMPTY_ROWS else 0
        head = head if len(head) <= position else b""
        rows = _fill(writer, position - len(head))
        rows[-1] += head
        rows += [b""] * empties + [tail]
    else:
        if own:
            text = own
        elif feature is Feature.WORD:
            choices = [writer.known_word(), writer.plain_word(rng.choice([2, 13, 40, 100, 101]))]
            text = rng.choice([*choices, writer.stretched(choices[0], rng.choice([1, 9]))])
        else:
            text = (
                writer.added_token() if feature is Feature.ADDED_TOKEN else writer.wide_character()
            )
        gap = rng.choice([b" ", b""])
        inside = min(rng.randint(1, max(len(text.encode()) - 1, 1)), position - len(gap))
        rows = _fill(writer, position - inside - len(gap))
        rows[-1] += gap + text.encode() + gap
    rows[-1] += writer.filler(rng.choice([0, 3, 40, 40, min(position, _LONGEST_FILLER)]))
    return rows


def _fill(writer: Writer, size: int) -> list[bytes]:
    """Rows of `size` bytes in all. The oracle encodes a repeated row only once."""
    if size <= _LONGEST_FILLER and writer.rng.random() < (0.3 if size > 1500 else 0.7):
        return [writer.filler(size)]
    row = writer.filler(writer.rng.choice([37, 200]) * (1 + size // (8 * _LONGEST_FILLER)))
    return [*[row] * (size // len(row)), writer.filler(size % len(row))]


def _short_rows(writer: Writer, count: int) -> list[bytes]:
    rng, spec = writer.rng, writer.lexicon.spec
    rows = []
    for _ in range(min(count, rng.choice([1, 2, 7, 33]))):
        row = rng.choice(["", writer.plain_word(1), writer.letters(2), writer.prose(2)])
        row = row[:4] if count > 2048 else row
        rows.append(b"" if count > _MOST_RARE_ROWS and spec.is_rare_row(row) else row.encode())
    return rows


def _damage(writer: Writer, rows: list[bytes]) -> None:
    """Put bytes that are not UTF-8 in a row or two, or end a row inside a character."""
    rng = writer.rng
    for index in rng.choices(range(len(rows)), k=rng.randint(1, 2)):
        row = rows[index]
        if index + 1 < len(rows) and rng.random() < 0.3:
            wide = writer.wide_character().encode()
            rows[index : index + 2] = row + wide[:1], wide[1:] + rows[index + 1]
        else:
            place = rng.choice([0, len(row), rng.randint(0, len(row))])
            bad = writer.not_utf8()
            rows[index] = row[:place] + bad + row[place + len(bad) :]


def _prose(writer: Writer) -> list[str]:
    return [writer.prose(writer.rng.choice([0, 1, 3, 20])) for _ in range(writer.rng.randint(1, 8))]


def _long_rows(writer: Writer) -> list[str]:
    rows = [writer.prose(writer.rng.randint(60, 250)), writer.letters(writer.rng.randint(1, 900))]
    return writer.rng.choices(rows, k=writer.rng.choice([1, 2, 6]))


def _runs(writer: Writer) -> list[str]:
    """Long stretches of one to three characters, in which there may be no place to cut."""
    rng = writer.rng

    def run() -> str:
        few = [*writer.letters(rng.randint(1, 3))] if rng.random() < 0.8 else [writer.added_token()]
        size = rng.choice([30, 99, 100, 101, 340, 1020, 2100, rng.randint(1, 1500)])
        return "".join(rng.choices(few, k=size))[:size] + writer.prose(rng.randint(0, 1))

    return ["".join(run() for _ in range(rng.randint(1, 2))) for _ in range(rng.randint(1, 2))]


def _word_limit(writer: Writer) -> list[str]:
    rng, limit = writer.rng, writer.lexicon.spec.word_limit
    rows = []
    for length in rng.sample([max(limit - 1, 1), limit, limit + 1], 3 if limit <= 100 else 1):
        # Bytes, characters and normalised characters each give another length.
        wide = (writer.wide_character() * (length // rng.choice([1, 2, 3]))).ljust(length // 3, "a")
        plain = writer.plain_word(length)
        word = rng.choice([plain, plain, wide, writer.stretched(plain, rng.choice([1, 1100]))])
        rows.append(f"{writer.prose(rng.randint(0, 2))} {word} {writer.prose(rng.randint(0, 1))}")
    return rows


def _stretched(writer: Writer) -> list[str]:
    """Words and added tokens that dropped characters make longer than any tile."""
    rng = writer.rng
    text = rng.choice([writer.known_word, writer.added_token])()
    for _ in range(rng.randint(1, 2)):
        text = writer.stretched(text, rng.choice([2, 30, 340, 1020, 2100]))
    return [
        writer.prose(rng.randint(0, 3)) + text + writer.prose(rng.randint(0, 3)),
        writer.prose(1),
    ]


def _blank(writer: Writer) -> list[str]:
    sizes = writer.rng.choices([0, 0, 1, 2, 40, 1100], k=writer.rng.randint(1, 4))
    return list(map(writer.blank, sizes))


_SHAPES: dict[Shape, Callable[[Writer], list[str]]] = {
    Shape.PROSE: _prose,
    Shape.LONG_ROWS: _long_rows,
    Shape.RUNS: _runs,
    Shape.WORD_LIMIT: _word_limit,
    Shape.STRETCHED: _stretched,
    Shape.BLANK: _blank,
}
