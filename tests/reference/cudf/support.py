"""Made-up vocabularies, and a naive builder that shares no code with the real one."""

import random

import numpy as np

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
CUDF_SEED = 1243342
CUDF_OUTER_HASH = (19535, 9039)  # the first two draws of the current generator


def numbered(words):
    return {token: index for index, token in enumerate(dict.fromkeys([*SPECIALS, *words]))}


def random_words(count, seed=0):
    rng = random.Random(seed)
    words = {}
    while len(words) < count:
        words["".join(rng.choices("abcdefghijklmnopqrstuvwxyzé中", k=rng.randint(3, 9)))] = None
    return list(words)


def token_with_key(key):
    """Three code points, the key's digits in base 65599. They may be NULs or surrogates."""
    high, rest = divmod(key, 65599**2)
    return "".join(map(chr, (high, *divmod(rest, 65599))))


def crowded(bin_sizes, total):
    """`total` tokens, of which cuDF's first outer hash puts `bin_sizes[i]` or more in bin i."""
    a, b = CUDF_OUTER_HASH
    bin_count = total // 4
    rng = random.Random(total)
    words = []
    for bin_index, size in enumerate(bin_sizes):
        for _ in range(size):
            key = 2**48
            while key >= 2**48 or naive_hash(key, a, b, bin_count) != bin_index:
                # Solves a*key + b = target (mod the prime) for a target in the bin.
                target = rng.randrange(2**48 // bin_count) * bin_count + bin_index
                key = (target - b) * pow(a, -1, 2**48 + 21) % (2**48 + 21)
            words.append(token_with_key(key))
    return numbered(words + random_words(total - len(words) - len(SPECIALS)))


def naive_key(token):
    return sum(ord(c) * 65599**power for power, c in enumerate(reversed(token))) % 2**48


def naive_hash(k, a, b, m):
    return (a * k + b) % 2**64 % 281474976710677 % m


def naive_hash_text(tokens, seed=CUDF_SEED, generator="current"):
    """cuDF's procedure with one draw at a time and no bound."""
    if generator == "current":
        draw = np.random.default_rng(seed).integers
    else:
        draw = np.random.RandomState(seed).randint

    def pair(a_range, b_range):
        return int(draw(*a_range, dtype=np.int64)), int(draw(*b_range, dtype=np.int64))

    ids = {naive_key(token): token_id for token, token_id in tokens.items()}
    bins = None
    while bins is None or max(map(len, bins)) > 255:
        outer = pair((2**12, 2**15), (2**12, 2**15))
        bins = [[] for _ in range(len(ids) // 4)]
        for key in ids:
            bins[naive_hash(key, *outer, len(bins))].append(key)

    bin_lines, slots = [], []
    for keys in bins:
        a = b = 0
        places = {}
        while len(places) < len(keys):
            a, b = pair((2**16, 2**48), (0, 128))
            places = {naive_hash(key, a, b, len(keys)): key for key in keys}
        bin_lines.append(f"{a * 2**16 + b * 2**9 + len(keys)} {len(slots)}")
        slots += [key * 2**16 + ids[key] for _, key in sorted(places.items())]
    special_ids = [tokens[token] for token in SPECIALS[1:]]
    lines = [*outer, len(bins), *bin_lines, len(slots), *slots, *special_ids]
    return "\n".join(map(str, lines)) + "\n"
