"""From a small recipe to a vocabulary, and the material for text that meets it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from random import Random
from string import ascii_letters, ascii_lowercase, digits, punctuation

from warppiece.implementations.models.ids import MAX_ID
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.reference.cudf.hash_file import ID_BITS, key_of
from warppiece.reference.wordpiece.normalizer import TextRules, normalize

from ...characters import SURVIVING_MARK, character_classes, pick_character
from ...lexicon import Added, Lexicon, added_tokens
from . import collisions
from .spec import Kind, Storage, VocabularySpec

_HUGE = 66_000
_SCRIPTS = ("other script", "CJK", "Hangul syllable", "jamo", "nearly CJK", "symbol")


@dataclass(frozen=True)
class VocabularyRecipe:
    kind: Kind
    added: Added
    rules: TextRules
    storage: Storage
    prefix: str
    max_word_chars: int
    has_surviving_marks: bool
    seed: int


def make_lexicon(recipe: VocabularyRecipe) -> Lexicon:
    rng = Random(recipe.seed)
    kind, prefix = recipe.kind, recipe.prefix
    storage = Storage.STRINGS if kind is Kind.HUGE else recipe.storage
    alphabet = _alphabet(rng, recipe)
    letters = sorted(set("".join(normalize("".join(alphabet), recipe.rules).split())))

    kept = {Kind.TINY: 0.3, Kind.MISSING_PIECES: 0.5}.get(kind, 0.97)
    pieces = [letter for letter in letters if rng.random() < max(kept, 0.7)]
    pieces += [prefix + letter for letter in letters if rng.random() < kept]
    words = _words(rng, kind, letters)
    starts = [prefix * (rng.random() < 0.4) for _ in words]
    pieces += [start + word for start, word in zip(starts, words, strict=True)]
    impostors: list[str] = []
    if kind is not Kind.TINY:
        token, impostor = rng.choice(collisions.SAME_KEY)
        ending = "".join(rng.choices(letters, k=rng.randint(0, 2)))
        pieces.append(token + ending)
        words.append(token + ending)
        impostors.append(impostor + ending)
    rng.shuffle(pieces)
    if storage is not Storage.STRINGS:
        pieces = list({key_of(piece): piece for piece in pieces}.values())

    highest = (MAX_ID if storage is Storage.STRINGS else 2**ID_BITS - 1) - len(pieces) - 20
    spec = VocabularySpec(
        tuple(dict.fromkeys(pieces)),
        added_tokens(rng, recipe.added, alphabet),
        rules=recipe.rules,
        prefix=prefix,
        # A hash file makes the oracle's time cubic in the length of a word.
        max_word_chars=min(recipe.max_word_chars, 2**31 if storage is Storage.STRINGS else 100),
        first_id=rng.choice([0, 100, highest]),
        storage=storage,
        hash_seed=recipe.seed,
    )
    if storage is Storage.STRINGS and kind is not Kind.HUGE and rng.random() < 0.25:
        spec = _ending_near(spec, 2**16, rng)
    words = rng.sample(words, min(len(words), 400)) or letters
    if storage is Storage.STRINGS and kind not in (Kind.TINY, Kind.HUGE):
        with suppress(Exception):  # the checks report a builder that fails
            tables = WordPieceTables(spec.with_strings(), spec.hash_seed)
            whole = [word for word in words if word in spec.pieces]
            impostors += collisions.in_word_table(tables, whole, rng)
            impostors += collisions.in_trie(tables, whole, letters)
    labels = frozenset({f"vocabulary: {kind}", f"added tokens: {recipe.added}"})
    return Lexicon(spec, labels, tuple(alphabet), tuple(words), tuple(impostors))


def _ending_near(spec: VocabularySpec, limit: int, rng: Random) -> VocabularySpec:
    count = len({*spec.piece_ids(), *(token.content for token in spec.added)})
    return replace(spec, first_id=limit - count + rng.randint(-2, 1))


def _alphabet(rng: Random, recipe: VocabularyRecipe) -> list[str]:
    """Few characters, so that text, pieces and added tokens meet often."""
    if recipe.kind is Kind.ASCII:
        letters = rng.sample(digits + ascii_letters, rng.choice([3, 10, 62]))
        return ["a", *letters, *rng.sample(punctuation, 2)]
    names = [name for name in character_classes() if name != SURVIVING_MARK]
    chosen = rng.sample(names, rng.choice([1, 3, 6, 12, len(names)]))
    if recipe.kind is Kind.NON_LATIN:
        chosen += rng.choices(_SCRIPTS, k=10)
    if recipe.has_surviving_marks:
        chosen += [SURVIVING_MARK, SURVIVING_MARK, "ordered stripped mark", "decomposing"]
    latin = {Kind.HUGE: 26, Kind.NON_LATIN: 1}.get(recipe.kind) or rng.choice([2, 2, 4, 26])
    return [*ascii_lowercase[:latin], *(pick_character(rng, name) for name in chosen)]


def _words(rng: Random, kind: Kind, letters: list[str]) -> list[str]:
    plain = [letter for letter in letters if letter in ascii_lowercase]

    def word(*lengths: int) -> str:
        source = letters if kind in (Kind.NON_LATIN, Kind.ASCII) or rng.random() < 0.4 else plain
        return "".join(rng.choices(source, k=rng.choice(lengths)))

    if kind is Kind.TINY:
        return [word(2, 3) for _ in range(rng.randint(0, 2))]
    words = [word(2, 2, 3, 3, 4, 5, 8, 9, 11, 12, 13) for _ in range(rng.choice([8, 40, 200]))]
    if kind is Kind.LONG_TOKENS:
        words += [word(15, 16, 17, 31, 32, 33, 64, 98, 99, 100, 101, 150) for _ in range(20)]
    elif kind is Kind.DEEP_PREFIXES:
        for stem in (word(20), word(60), word(100), "a" * 101):
            ends = rng.sample(range(1, len(stem) + 1), 15)
            words += [stem[:end] + word(0, 1) for end in ends]
    elif kind is Kind.HUGE:
        words += map("".join, islice(product(rng.sample(plain, len(plain)), repeat=4), _HUGE))
    return words
