"""`tokenizers`, set up from a `Vocabulary`, as the judge of the reference."""

from itertools import product

from warppiece.harness.fuzz.judge import their_tokens
from warppiece.harness.fuzz.models import part_of
from warppiece.harness.fuzz.models.wordpiece.judge import their_normalizer
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import Ranges
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

ALL_RULES = [TextRules(*switches) for switches in product([False, True], repeat=4)]


def rules_id(rules):
    return "+".join(name for name, on in vars(rules).items() if on) or "none"


def make_vocabulary(pieces, added=(), **settings):
    """[UNK] is 0, and the pieces and then the new added tokens take the next ids."""
    ids = {piece: index for index, piece in enumerate(dict.fromkeys(["[UNK]", *pieces]))}
    all_ids = dict(ids)
    added_ids = {token: all_ids.setdefault(token.content, len(all_ids)) for token in added}
    return Vocabulary(ids, unknown_id=0, added_tokens=added_ids, **settings)


def spelling_vocabulary(text, rules, added=()):
    """Every character of the normalised text is a piece, so that ids tell them all apart."""
    characters = sorted(set(their_normalizer(rules).normalize_str(text)))
    pieces = [prefix + char for char in characters for prefix in ("", "##")]
    return make_vocabulary(pieces, added, rules=rules)


def chunks(characters, size):
    return [characters[start : start + size] for start in range(0, len(characters), size)]


def ends_of_ranges(tables):
    """The code points on both sides of each end of each range."""
    ranges = (table.ranges for table in vars(tables).values() if isinstance(table, Ranges))
    return {
        c for each in ranges for first, last in each for c in (first - 1, first, last, last + 1)
    }


def assert_agree(vocabulary, texts, theirs=None):
    """The ids, offsets and word ids of each text are Hugging Face's."""
    ours = ReferenceTokenizer(vocabulary)
    theirs = theirs or part_of(vocabulary.model, "judge").their_tokenizer(vocabulary)
    for text in texts:
        actual, expected = ours.encode(text), their_tokens(theirs, text)
        assert actual == expected, f"{text!a}\n  ours:   {actual}\n  theirs: {expected}"
