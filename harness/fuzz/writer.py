"""Random text in the material of one vocabulary."""

from dataclasses import replace
from random import Random

from warppiece.reference.aligned import Aligned

from .characters import SURVIVING_MARK, character_classes, pick_character
from .lexicon import Lexicon

_WIDE = "éд中각😀"
_DROPPED = "\0\xad\u200b\u0301\U000e0020"
_NOT_UTF8 = [
    *(b"\x80", b"\xbf", b"\xff", b"\xf8\x88\x80\x80\x80", b"\x80" * 50),
    *(b"\xc3", b"\xe4\xb8", b"\xf0\x9f\x98"),  # cut short
    *(b"\xc0\xaf", b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf"),  # overlong
    *(b"\xed\xa0\x80", b"\xed\xbf\xbf", b"\xf4\x90\x80\x80"),  # not scalar values
]


class Writer:
    def __init__(self, lexicon: Lexicon, rng: Random) -> None:
        self.lexicon, self.rng = lexicon, rng
        self.used_impostor = False

    def letters(self, count: int) -> str:
        return "".join(self.rng.choices(self.lexicon.alphabet, k=count))

    def plain_word(self, count: int) -> str:
        """Exactly `count` bytes, and as many characters once normalised."""
        plain = [letter for letter in self.lexicon.alphabet if "a" <= letter <= "z"]
        return "".join(self.rng.choices(plain, k=count))

    def known_word(self) -> str:
        word = "".join(self.rng.choices(self.lexicon.words, k=self.rng.choice([1, 1, 1, 2, 3])))
        return self.rng.choice([word, word, word, word.upper(), word[:-1], word + self.letters(1)])

    def impostor(self) -> str:
        if not self.lexicon.impostors:
            return self.known_word()
        self.used_impostor = True
        return f" {self.rng.choice(self.lexicon.impostors)} "

    def added_token(self) -> str:
        added = self.lexicon.spec.added
        return self.rng.choice(added).content if added else "[MASK]"

    def near_token(self) -> str:
        token = self.added_token()
        return self.rng.choice([token[:-1], token.swapcase(), self.stretched(token, 1), token * 2])

    def wide_character(self) -> str:
        return self.rng.choice([c for c in self.lexicon.alphabet if c > "\x7f"] or _WIDE)

    def stranger(self) -> str:
        """A character that the vocabulary is unlikely to have."""
        names = [name for name in character_classes() if name != SURVIVING_MARK]
        return pick_character(self.rng, self.rng.choice(names))

    def stretched(self, text: str, count: int) -> str:
        """`text` with a run of characters in it that most rules drop."""
        place = self.rng.randint(0, len(text))
        return text[:place] + self.rng.choice(_DROPPED) * count + text[place:]

    def blank(self, count: int) -> str:
        vocabulary = replace(self.lexicon.spec, pieces=()).with_strings()  # for its rules alone
        gaps = [
            c
            for c in f"  \t\n\u3000{_DROPPED}"
            if not vocabulary.normalize(Aligned.original(c)).text.strip()
        ]
        return "".join(self.rng.choices(gaps, k=count))

    def fragment(self) -> str:
        chance = self.rng.random()
        if chance < 0.4:
            return self.known_word()
        if chance < 0.75:
            return self.letters(self.rng.randint(1, 5))
        rarer = (self.added_token, self.added_token, self.near_token, self.impostor, self.stranger)
        return self.rng.choice(rarer)()

    def prose(self, fragments: int) -> str:
        gaps = self.rng.choice([[" "], [" ", " ", ""], [" ", "", "", ".", "  "]])
        return "".join(self.fragment() + self.rng.choice(gaps) for _ in range(fragments))

    def own_feature(self) -> str:
        """What the model would lay across an edge this time, in place of the usual; or nothing."""
        return ""

    def filler_unit(self) -> str:
        """Prose, or text that offers a backend few places to cut."""
        return self.rng.choice(
            [self.prose(12), self.prose(40), " " * 50 + self.prose(1), self.letters(2), "."]
        )

    def filler(self, size: int) -> bytes:
        """Exactly `size` bytes."""
        unit = self.filler_unit().encode()
        repeated = (unit or b" ") * (size // max(len(unit), 1) + 1)
        return repeated[:size].decode(errors="ignore").encode().rjust(size)

    def not_utf8(self) -> bytes:
        return self.rng.choice(_NOT_UTF8)
