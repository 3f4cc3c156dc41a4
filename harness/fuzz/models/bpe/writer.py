"""Text that tries the rules of the splits."""

from ...characters import character_classes, pick_character
from ...writer import Writer
from .runs import Run, active_characters
from .spec import BpeSpec

ACUTE = "\u0301"
"""It ends the alphabet of a vocabulary that is made to try NFC."""
CONTRACTIONS = (
    *("'s", "'t", "'m", "'d", "'re", "'ve", "'ll", "'S", "'T", "'M", "'D", "'RE", "'vE", "'Ll"),
    *("'\u017f", "'", "''", "'l", "'r", "'v", "\u2019s"),
)
MATERIAL = {
    Run.DIGITS: ("1", "12", "0123456789", "1\u0663\uff15\xbd\U0001d7d8", "1\U00011de0", "12 "),
    Run.WHITESPACE: (" ", " ", "\n", " \n", "  \t\r\n", " \xa0\x85\u2003\u3000\n", " \x0b\x1c"),
    Run.CASES: ("aA", "aAAA", "AAAAAAAAAAAAa", "A\u02b0", "aA\u01c5\u02b0\u4e2d", "\u0434\u0414"),
    Run.SIGNS: (".", "./", "./\n", ".\r\n/ ", "-=*", ".'\u20ac\U0001f600"),
    Run.MARKS: ("a\u0e31", "aA.\u093f", "\u0915\u093f\u0e31 ", "1.'\u20dd\ufe0f\n"),
}
"""The few characters of which a run is made. NFC changes nothing here."""
NOT_NFC = (
    *("e\u0301", "A\u030a", "a\u0323\u0307", "a\u0307\u0323", "\u1e0b\u0323", "=\u0338", "\u0344"),
    *("\u1100\u1161", "\u1100\u1161\u11a8", "\uac00\u11a8", "\u09c7\u09be", " \u0301", "\u0958"),
    *("\u212a", "\u037e", "\u1fef", "\u2000", "\u212b", "\uf900", "\U0001d1c0", "\u0f73"),
)

_SHORT = (1, 2, 2, 3, 4, 5, 7)
_LONG = (2, 3, 4, 5, 7, 8, 13, 33, 34, 70, 130, 300)
_HUGE = (890, 1100, 2100, 4200)


class BpeWriter(Writer):
    def run(self, size: int, kind: Run | None = None) -> str:
        """About `size` characters."""
        rng = self.rng
        kind = kind or self._kind()
        if kind is Run.CONTRACTIONS:
            parts = [*rng.choices(CONTRACTIONS, k=3), rng.choice(["'s", "a", "A", " ", "1", "\n"])]
        elif kind is Run.NOT_NFC:
            parts = rng.choices(NOT_NFC, k=2) + ["\u0301", "\u0323"] * (rng.random() < 0.3)
        else:
            return "".join(rng.choices(rng.choice(MATERIAL[kind]), k=size))
        return "".join(rng.choices(parts, k=(size + 1) // 2))

    def fragment(self) -> str:
        chance = self.rng.random()
        if chance < 0.4:
            return self.run(self.rng.choice(_LONG[:9] if chance < 0.04 else _SHORT))
        return self.plain_word(self.rng.choice(_SHORT)) if chance < 0.5 else super().fragment()

    def own_feature(self) -> str:
        """A run, with a little of anything on each side, since that decides how it is split."""
        rng = self.rng
        if rng.random() < 0.5:
            return ""
        if rng.random() < 0.15:
            return self._long_word(rng.choice((_LONG[-1], 500, *_HUGE[:-1])))
        size = rng.choice(_HUGE if rng.random() < 0.08 else _LONG)
        before, after = (rng.choice(["", "", "a", self.run(1), self.letters(1)]) for _ in range(2))
        return before + self.run(size) + after

    def stretched(self, text: str, count: int) -> str:
        """No character is dropped, so the run is of any kind, or of letters."""
        place = self.rng.randint(0, len(text))
        if count > _HUGE[0]:  # a kernel leaves many such rows to `cpu`
            count = self.rng.choice([*_LONG[-4:], 500, 800, count, 2 * count])
        run = self.run(count) if self.rng.random() < 0.6 else self.plain_word(count)
        return text[:place] + run + text[place:]

    def impostor(self) -> str:
        """Nearly a token, as a table that compared too little would take it."""
        word = self.rng.choice(self.lexicon.words)
        place = self.rng.randrange(len(word))
        return self.rng.choice([word[:place] + self.letters(1) + word[place + 1 :], f"{word}\0"])

    def stranger(self) -> str:
        char = pick_character(self.rng, self.rng.choice(list(character_classes())))
        return char if self._may_be_active() or not active_characters().match(char) else "a"

    def blank(self, count: int) -> str:
        return self.run(count, Run.WHITESPACE)

    def filler_unit(self) -> str:
        """Mostly with places to cut, without which a GPU's kernel would not see the row."""
        if self.rng.random() < 0.12:
            return super().filler_unit()
        return self.rng.choice([self.prose(2), self.prose(12), self.prose(30), self.run(40)]) + "a "

    def _long_word(self, size: int) -> str:
        """Mostly one token over and over, so that how a part of it merges depends on its start."""
        if self.rng.random() < 0.3:
            return self.plain_word(size)
        word = self.rng.choice(self.lexicon.words).strip() or self.letters(1)
        unit = word[: self.rng.choice([1, 1, 2, 3, len(word)])]
        return self.plain_word(self.rng.randint(1, 5)) + unit * (size // len(unit))

    def _kind(self) -> Run:
        kinds = [*Run, Run.DIGITS, Run.WHITESPACE, Run.CONTRACTIONS]
        kind = self.rng.choice(kinds + [Run.NOT_NFC] * 3 * self._tries_nfc())
        return kind if kind is not Run.NOT_NFC or self._may_be_active() else Run.WHITESPACE

    def _may_be_active(self) -> bool:
        """Under NFC such rows are slow, so only the vocabularies that are made for them get any."""
        spec = self.lexicon.spec
        is_normalised = isinstance(spec, BpeSpec) and spec.nfc
        return not is_normalised or self._tries_nfc()

    def _tries_nfc(self) -> bool:
        return self.lexicon.alphabet[-1] == ACUTE
