"""The options that decide which rows are written, and those that cannot go together."""

import operator
from collections.abc import Mapping
from typing import NamedTuple

MOST_PACKED = 1 << 24


class Shape(NamedTuple):
    add_special_tokens: bool = True
    max_length: int | None = None
    padding: bool = False
    windows: bool = False
    stride: int = 0
    # These are in a record only where they are used, so that older folders of parts still resume.
    eos: bool = False
    pack: int | None = None
    window_text: bool = False
    whole_words: bool = False

    def recorded(self) -> dict[str, int | None]:
        optional = self._fields[self._fields.index("eos") :]
        return {name: x for name, x in self._asdict().items() if x or name not in optional}

    def checked(self, pairs: bool, keeps_columns: bool) -> "Shape":
        about_text = {"--window-text": self.window_text, "--whole-words": self.whole_words}
        if not self.windows and (flag := first_given({"--stride": self.stride, **about_text})):
            raise ValueError(f"{flag} has no effect without --windows")
        if pairs and (flag := first_given(about_text)):
            raise ValueError(f"{flag} is for the windows of one text: leave out --pair-column")
        if self.pack is None:
            return self
        if not 1 <= (pack := operator.index(self.pack)) <= MOST_PACKED:
            raise ValueError(f"--pack must be from 1 to {MOST_PACKED:,} tokens, but is {pack:,}")
        by_row = {"--pad": self.padding, "--windows": self.windows, "--pair-column": pairs}
        if flag := first_given(by_row | {"--keep": keeps_columns}):
            raise ValueError(f"--pack joins the rows, so it cannot be used with {flag}")
        return self._replace(pack=pack)


def first_given(flags: Mapping[str, object]) -> str | None:
    return next((flag for flag, value in flags.items() if value), None)
