"""The bugs of byte-level BPE. Several are the short cuts that other tokenizers take."""

from functools import partial

from .planting import Mutant

_CUPY, _TABLES = "implementations/cupy/bpe", "implementations/models/bpe"
_Mutant = partial(Mutant, model="bpe")

_STEP = "u32 rank = best >> POSITION_BITS;"
_TILE_END = (
    "int end = view.is_last ? view.end : next_cut(tile, small, view, view.end - 1, BACKWARD);"
)
_SURE = 'sure, space = sure_ends(automaton), CLASS_OF[" "]'
_RETURN = 'entries[ord("\\r")] = CLASS_OF["\\n"]'

BPE_MUTANTS = [
    _Mutant(
        "longest-match",
        "A word's first token grows as far as it can, whatever the ranks say.",
        f"{_CUPY}/merges.cuh",
        {
            _STEP: "for (int p = word.end - 2; p >= word.begin; --p) "
            f"if (tile.slots[p] < NO_PAIR) best = tile.slots[p]; {_STEP}"
        },
    ),
    _Mutant(
        "rightmost-tie",
        "Of pairs with the same rank, the rightmost is joined.",
        f"{_CUPY}/merges.cuh",
        {
            _STEP: "for (int p = word.begin; p + 1 < word.end; ++p) "
            f"if ((tile.slots[p] ^ best) <= POSITION_MASK) best = tile.slots[p]; {_STEP}"
        },
    ),
    _Mutant(
        "cut-after-a-space",
        "Text is cut after a space, as it may be for WordPiece.",
        f"{_TABLES}/cuts.py",
        {_SURE: f'{_SURE}; sure[CLASS_OF[" "]] = sure[CLASS_OF["0"]]'},
    ),
    _Mutant(
        "digits-from-tile-start",
        "A tile may end inside a run of digits, which the next then groups from its own start.",
        f"{_CUPY}/encode.cu",
        {
            _TILE_END: f"{_TILE_END} if (!view.is_last && tile.text[view.end - 1] - 48u < 10 && "
            "tile.text[view.end - 2] - 48u < 10) end = view.end - 1;"
        },
    ),
    _Mutant(
        "earlier-of-two-ranks",
        "A pair that is listed twice keeps its earlier rank.",
        f"{_TABLES}/pairs.py",
        {"| right)[::-1],": "| right),", "values[::-1][last]": "values[last]"},
    ),
    _Mutant(
        "ids-as-ranks",
        "Pairs are ranked by the id of what they make, even if the list has another order.",
        f"{_TABLES}/merges.py",
        {"bool((np.diff(made) > 0).all())": "True"},
    ),
    _Mutant(
        "rank-in-16-bits",
        "A rank loses all but its lowest 16 bits.",
        f"{_CUPY}/merges.cuh",
        {_STEP: "u32 rank = best >> POSITION_BITS & 0xFFFF;"},
    ),
    _Mutant(
        "unreachable-word-taken",
        "A word that is a token is taken whole, even if merging would not lead to it.",
        f"{_TABLES}/tables.py",
        {"self.merges.make_one_token(list(words))": "[True] * len(words)"},
    ),
    _Mutant(
        "long-word-always-merged",
        "With ignore_merges, only a word short enough for the table of words is looked up.",
        f"{_CUPY}/words.cuh",
        {"UNREACHABLE_TOKENS && take_unreachable(tile, tables, word)": "false"},
    ),
    _Mutant(
        "guess-never-checked",
        "A lane trusts its neighbour's guess at the state of the split.",
        f"{_CUPY}/split.cuh",
        {"__any_sync(ALL_LANES, state != guess)": "false"},
    ),
    _Mutant(
        "seam-never-checked",
        "The parts of a long word are joined wherever a lane chose, whatever tokens meet there.",
        f"{_CUPY}/long_words.cuh",
        {"(changed & around(first_tokens, start)) == 0": "true"},
    ),
    _Mutant(
        "word-restarts-in-a-tile",
        "A word that goes on from the last tile is read as a new one.",
        f"{_CUPY}/stretches.cuh",
        {"{true, u16(state),": "{true, START,"},
    ),
    _Mutant(
        "run-joined-blindly",
        "A run of one pair is joined to its end, though two of the results might join sooner.",
        f"{_CUPY}/runs.cuh",
        {"merger.token_ending_at(last - 1).id == made.id": "true"},
    ),
    _Mutant(
        "return-is-no-line-end",
        "A carriage return is whitespace like any other.",
        f"{_TABLES}/characters.py",
        {_RETURN: "pass"},
    ),
    _Mutant(
        "long-s-is-no-s",
        "A contraction in either case is sought among ASCII letters alone.",
        f"{_TABLES}/characters.py",
        {_RETURN: f'{_RETURN}; entries[ord(_LONG_S)] = CLASS_OF["a"]'},
    ),
    _Mutant(
        "marks-in-any-order",
        "Text passes for NFC though its marks are out of order.",
        f"{_CUPY}/normalize.cuh",
        {"order != 0 && order <": "false && order <"},
    ),
    _Mutant(
        "added-token-split",
        "Text is cut wherever the split allows, even inside an added token.",
        f"{_TABLES}/cuts.py",
        {"shared = cuts[ord(left)] >> MOST_RULES & cuts[ord(right)]": "shared = 0"},
    ),
]
