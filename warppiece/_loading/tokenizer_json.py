"""Reading the parts of a tokenizer.json, and refusing those that are not BERT's."""

from typing import Any

from warppiece._loading.description import Template
from warppiece._loading.fields import Fields, is_unicode, shown
from warppiece.implementations.ragged import Frame
from warppiece.implementations.tables import MAX_ID
from warppiece.reference.vocabulary import Vocabulary

VERSIONS = ("1.0", "2.0")  # tokenizers writes the second from its release 1.0
_NO_WORD_LIMIT = 2**31 - 1


def require_id(fields: Fields, key: str) -> int:
    value = fields.require(key, int)
    if not 0 <= value <= MAX_ID:
        raise fields.wrong(key, f"an id from 0 to {MAX_ID:,}")
    return value


def read_pieces(file: Fields) -> dict[str, int]:
    if "model" not in file:
        raise ValueError(f"{file.source} is not a tokenizer.json: it has no 'model'")
    model = file.section("model")
    kind = model.get("type", str, None) or _untyped_kind(model)
    if kind != "WordPiece":
        raise ValueError(
            f"{file.source} holds a {shown(kind)} model, but only WordPiece is supported"
        )
    pieces: dict[str, int] = model.require("vocab", dict)
    if not pieces:
        raise ValueError(f"{file.source}: the vocabulary is empty")
    entries = model.section("vocab")
    for piece in pieces:
        require_id(entries, piece)
        if not is_unicode(piece):
            raise ValueError(f"{file.source}: the piece '{shown(piece)}' holds a lone surrogate")
    return pieces


def _untyped_kind(model: Fields) -> str:
    """Old files do not name their model, which is then known by its fields."""
    if "merges" in model:
        return "BPE"
    if isinstance(model.values.get("vocab"), list):
        return "Unigram"
    if "vocab" in model and "continuing_subword_prefix" not in model:
        return "WordLevel"
    return "WordPiece"


def check_text_steps(file: Fields) -> None:
    """Refuse a file that prepares text otherwise than BERT. It may have no normaliser."""
    for step, allowed in (
        ("normalizer", ("BertNormalizer", None)),
        ("pre_tokenizer", ("BertPreTokenizer",)),
    ):
        section = file.section(step)
        kind = section.require("type", str) if section.values else None
        if kind not in allowed:
            raise ValueError(
                f"{file.source}: its {step} is {shown(kind or 'absent')}, but only {allowed[0]} is "
                "supported"
            )
    if file.section("piece_normalizer").values:
        raise ValueError(f"{file.source} has a piece_normalizer, which is not supported")


def read_word_limit(file: Fields) -> int:
    """The most characters that a word may have. Version 2.0 spells "no limit" as null."""
    model, key = file.section("model"), "max_input_chars_per_word"
    unstated = _NO_WORD_LIMIT if file.values.get("version") == "2.0" else Vocabulary.max_word_chars
    limit = model.get(key, int, unstated)
    if limit < 0:
        raise model.wrong(key, "0 or more")
    return limit


def read_normalizer(file: Fields) -> Fields:
    """The file's normaliser, under the names of tokenizer_config.json."""
    normalizer = file.section("normalizer")
    present = bool(normalizer.values)
    switches = {
        "clean_text": normalizer.get("clean_text", bool, present),
        "tokenize_chinese_chars": normalizer.get("handle_chinese_chars", bool, present),
        "strip_accents": normalizer.get("strip_accents", bool, None),
        "do_lower_case": normalizer.get("lowercase", bool, present),
    }
    return Fields(switches, file.source)


def read_defaults(file: Fields) -> Fields:
    """The settings that the file's padding and truncation imply. Their lengths imply none."""
    padding, truncation = file.section("padding"), file.section("truncation")
    settings = {
        "padding_side": padding.get("direction", str, "right").lower(),
        "truncation_side": truncation.get("direction", str, "right").lower(),
    }
    return Fields(settings, file.source)


def read_decoder(file: Fields) -> dict[str, Any] | None:
    """One that is not WordPiece's is kept for saving, and is refused only when it is used."""
    decoder = file.section("decoder")
    if not decoder.values:
        return None
    if decoder.require("type", str) != "WordPiece":
        return dict(decoder.values)
    prefix, cleanup = decoder.get("prefix", str, "##"), decoder.get("cleanup", bool, True)
    return {"type": "WordPiece", "prefix": prefix, "cleanup": cleanup}


def read_template(file: Fields) -> Template:
    processor = file.section("post_processor")
    if not processor.values:
        return Template(frame=None, between=(), second_type_id=1)
    kind = processor.require("type", str)
    if kind in ("BertProcessing", "RobertaProcessing"):
        first, last = (require_id(processor.sequence(key), "1") for key in ("cls", "sep"))
        if kind == "BertProcessing":
            return Template.bert(first, last)
        return Template.mpnet(first, last, processor.get("trim_offsets", bool, True))
    if kind == "TemplateProcessing":
        match _spell_out(processor, "single"), _spell_out(processor, "pair"):
            case [
                [(int(first), 0), ("A", 0), (int(last), 0)] as single,
                [*start, ("B", int(second_type)), end],
            ] if end == (last, second_type) and second_type in (0, 1):
                if start in (single, [*single, (last, 0)]):
                    between = (last,) * (len(start) - 2)
                    return Template(Frame(first, last), between, second_type)
            case [[("A", 0)], [("A", 0), ("B", 0 | 1 as second_type)]]:
                return Template(frame=None, between=(), second_type_id=second_type)
    raise ValueError(
        f"{file.source}: its post_processor ({shown(kind)}) places special tokens otherwise than "
        "BERT or MPNet, which is not supported"
    )


def _spell_out(processor: Fields, key: str) -> list[tuple[Any, int]]:
    """A template as (token id, type id) pairs, with "A" and "B" standing for the texts."""
    places: list[tuple[Any, int]] = []
    items = processor.sequence(key)
    for item in map(items.section, items):
        if "Sequence" in item:
            text = item.section("Sequence")
            places.append((text.require("id", str), text.require("type_id", int)))
        elif "seq" in item:  # this spelling and the next are those of version 2.0
            places.append((item.require("seq", str), item.get("type_id", int, 0)))
        elif "ids" in item:
            ids = item.sequence("ids")
            places += [(require_id(ids, index), item.get("type_id", int, 0)) for index in ids]
        else:
            token = item.section("SpecialToken")
            entry = processor.section("special_tokens").section(token.require("id", str))
            ids = entry.sequence("ids")
            places += [(require_id(ids, index), token.require("type_id", int)) for index in ids]
    return places
