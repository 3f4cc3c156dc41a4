"""From a small recipe to a vocabulary, and the material for text that meets it."""

from dataclasses import dataclass, replace
from itertools import islice, pairwise, product
from random import Random
from string import ascii_lowercase
from typing import TypeVar

from warppiece.implementations.models.ids import MAX_ID
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.bpe.alphabet import spell
from warppiece.reference.bpe.unicode import load_categories

from ...characters import character_classes, pick_character, pick_from
from ...lexicon import Added, Lexicon, added_tokens
from .runs import active_characters, to_nfc
from .spec import CATEGORIES, BpeSpec, Trait
from .writer import ACUTE, BpeWriter

T = TypeVar("T")
Pair = tuple[str, str]

_HUGE = 66_000
_NEVER_IN_UTF8 = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])
_LONG_TOKENS = (15, 16, 17, 31, 32, 33, 64, 65, 128, 129, 255, 256, 512)


@dataclass(frozen=True)
class VocabularyRecipe:
    traits: frozenset[Trait]
    added: Added
    split: str
    digits: bool
    add_prefix_space: bool
    nfc: bool
    ignore_merges: bool
    seed: int


def make_lexicon(recipe: VocabularyRecipe) -> Lexicon:
    rng = Random(recipe.seed)
    traits = _compatible(recipe.traits)
    alphabet = _alphabet(rng, recipe)
    spec = BpeSpec(
        added=_added_tokens(rng, recipe.added, alphabet),
        hash_seed=recipe.seed,
        ranks=Trait.RANKS in traits,
        split=recipe.split,
        digits=recipe.digits,
        add_prefix_space=recipe.add_prefix_space,
        nfc=recipe.nfc,
        ignore_merges=recipe.ignore_merges,
        id_seed=rng.randint(1, 999) * (Trait.SHUFFLED_IDS in traits),
    )
    labels = {f"added tokens: {recipe.added}", *(f"vocabulary: {trait}" for trait in traits)}
    lexicon = Lexicon(spec, frozenset(labels), tuple(alphabet), ("a",), ())
    writer = BpeWriter(lexicon, rng)
    words = _words(writer, traits)
    spelled = [spell((to_nfc(word) if recipe.nfc else word).encode()) for word in words]

    merges = _learn(rng, spelled)
    if Trait.HUGE in traits:
        twos = list(product(rng.sample(ascii_lowercase, 26), ascii_lowercase))
        joined = list(map("".join, twos))
        merges = [*twos, *islice(product(joined, joined), _HUGE), *merges]
    pieces = list(dict.fromkeys(map("".join, merges)))
    if Trait.UNREACHABLE in traits:
        pieces += rng.sample(spelled, len(spelled) // 2)
        merges = [pair for pair in merges if rng.random() < 0.95]
    if Trait.EVERY_SPLIT in traits:  # as a converted rank file has
        merges = _every_split(pieces)
    if Trait.FALLING_RANKS in traits:
        _disorder(rng, merges)
        if spec.ranks:
            _disorder(rng, pieces)
    if Trait.LISTED_TWICE in traits:
        for pair in rng.sample(merges[:400], min(len(merges), 400) // 4):
            merges.insert(rng.randint(0, len(merges)), pair)
    if not spec.ranks and rng.random() < 0.3:  # as GPT-2 and ModernBERT list theirs
        pieces += [token.content for token in spec.added]

    spec = replace(
        spec,
        pieces=tuple(dict.fromkeys(pieces)),
        merges=() if spec.ranks else tuple(map(" ".join, merges)),
        missing=_missing(rng, alphabet) if Trait.MISSING_BYTES in traits else b"",
    )
    spec = replace(spec, first_id=_first_id(rng, spec, Trait.HIGH_IDS in traits))
    return replace(lexicon, spec=spec, words=tuple(words))


def _compatible(traits: frozenset[Trait]) -> frozenset[Trait]:
    if Trait.RANKS in traits:  # which has no list, and which tiktoken takes only with every byte
        traits -= {Trait.LISTED_TWICE, Trait.EVERY_SPLIT, Trait.MISSING_BYTES}
    return traits - {Trait.TINY} if traits & {Trait.HUGE, Trait.LONG_TOKENS} else traits


def _alphabet(rng: Random, recipe: VocabularyRecipe) -> list[str]:
    """Few characters, so that text, merges and added tokens meet often, and ranks tie."""
    latin = 26 if Trait.HUGE in recipe.traits else rng.choice([1, 2, 2, 3, 4, 26])
    names = rng.sample(list(character_classes()), rng.choice([0, 1, 3, 8]))
    others = [pick_character(rng, name) for name in names]
    for name in rng.sample([*CATEGORIES, "whitespace", "digits"], rng.choice([0, 2, 4, 9])):
        others.append(pick_from(rng, getattr(load_categories(), name)))
    if recipe.nfc and rng.random() < 0.6:
        others = [char for char in others if not active_characters().match(char)]
    elif recipe.nfc:
        others.append(ACUTE)
    return [*ascii_lowercase[:latin], *rng.sample("sStTlLreA1'./", 3), *others]


def _added_tokens(rng: Random, added: Added, alphabet: list[str]) -> tuple[AddedToken, ...]:
    tokens = list(added_tokens(rng, added, alphabet))
    if added is not Added.NONE:
        tokens.append(AddedToken("<|endoftext|>", special=True))
        tokens.append(
            AddedToken("<mask>", special=True, lstrip=True, normalized=rng.random() < 0.5)
        )
    if added in (Added.PLAIN, Added.ANY) and rng.random() < 0.4:  # as ModernBERT has
        is_normalized = rng.random() < 0.7
        lengths = rng.choice([range(2, 25), range(2, 25), (1, 3), (2, 4, 8), (40,)])
        if added is Added.PLAIN:  # beside these, an `rstrip` token would make its rows slow
            tokens = [token for token in tokens if not token.rstrip]
        tokens += [AddedToken(" " * length, normalized=is_normalized) for length in lengths]
    return tuple({token.content: token for token in tokens}.values())


def _words(writer: BpeWriter, traits: frozenset[Trait]) -> list[str]:
    """Many hold a place where text is split: ids show a wrong split only if a merge crosses it."""
    rng = writer.rng

    def word() -> str:
        size = rng.choice([2, 2, 3, 3, 4, 5, 7, 8, 9, 11, 12, 13])
        body = rng.choice([writer.plain_word(size), writer.letters(size), writer.run(size)])
        return rng.choice(["", "", " ", " ", writer.run(1)]) + body

    if Trait.TINY in traits:
        return [word()[:3] for _ in range(rng.randint(1, 3))]
    words = [word() for _ in range(rng.choice([20, 100, 250]))]
    for _ in range(rng.choice([50, 300])):
        words.append("".join(rng.choice([" ", writer.letters(1), writer.run(1)]) for _ in range(2)))
    if Trait.LONG_TOKENS in traits:
        for size in rng.sample(_LONG_TOKENS, 4):
            words.append(rng.choice([writer.plain_word(size), rng.choice("a .\n") * size]))
    rng.shuffle(words)
    return words


def _learn(rng: Random, words: list[str]) -> list[Pair]:
    """Each word is merged as far as it goes, and most then get new merges until they are whole."""
    ranks: dict[Pair, int] = {}
    for word in words:
        tokens = list(word)
        fewest = 1 if rng.random() < 0.7 else rng.randint(1, len(word))
        while pairs := list(pairwise(tokens)):
            if known := [(ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks]:
                _, place = min(known)
            elif len(tokens) > fewest:
                place = rng.randrange(len(pairs))
                ranks[pairs[place]] = len(ranks)
            else:
                break
            tokens[place : place + 2] = ["".join(pairs[place])]
    return list(ranks)


def _every_split(pieces: list[str]) -> list[Pair]:
    known = set(pieces)
    splits = ((piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece)))
    return [pair for pair in splits if all(len(part) == 1 or part in known for part in pair)]


def _disorder(rng: Random, items: list[T]) -> None:
    for _ in range(len(items) // rng.choice([1, 10])):
        one, other = rng.randrange(len(items)), rng.randrange(len(items))
        items[one], items[other] = items[other], items[one]


def _missing(rng: Random, alphabet: list[str]) -> bytes:
    """One that text often holds, or only some that it seldom or never does."""
    common = rng.choice([rng.choice(alphabet), rng.choice(" \n1'")]).encode()
    return bytes({*_NEVER_IN_UTF8, 0, rng.choice(common) if rng.random() < 0.7 else 4})


def _first_id(rng: Random, spec: BpeSpec, is_high: bool) -> int:
    count = 256 - len(spec.missing) + len({*spec.pieces, *(t.content for t in spec.added)})
    near_16_bits = max(2**16 - count + rng.randint(-2, 1), 0)
    if is_high:
        return rng.choice([2**16 - 300 if count > 300 else 2**16, 200_000, MAX_ID - count])
    return rng.choice([0, 0, 100, near_16_bits])
