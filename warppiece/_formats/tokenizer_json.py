"""The parts of a tokenizer.json that all models share."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import starmap
from typing import Any, cast

from warppiece.implementations.models.ids import MAX_ID
from warppiece.implementations.ragged import Frame

from .description import Template
from .fields import Fields, is_unicode, shown

VERSIONS = ("1.0", "2.0")  # tokenizers writes the second from its release 1.0

Places = list[tuple[Any, int]]
"""A template as (token id, type id) pairs, with "A" and "B" standing for the texts."""


def require_id(fields: Fields, key: str) -> int:
    value = fields.require(key, int)
    if not 0 <= value <= MAX_ID:
        raise fields.wrong(key, f"an id from 0 to {MAX_ID:,}")
    return value


def model_type(file: Fields) -> str:
    if "model" not in file:
        raise ValueError(f"{file.source} is not a tokenizer.json: it has no 'model'")
    model = file.section("model")
    return model.get("type", str, None) or _untyped_kind(model)


def read_pieces(file: Fields) -> dict[str, int]:
    model = file.section("model")
    model.require("vocab", dict)
    return checked_pieces(model.section("vocab"))


def checked_pieces(entries: Fields) -> dict[str, int]:
    """They are looked at one by one only to find a fault."""
    pieces = cast(dict[str, int], entries.values)
    if not pieces:
        raise ValueError(f"{entries.source}: the vocabulary is empty")
    ids = pieces.values()
    are_ids = set(map(type, ids)) == {int} and min(ids) >= 0 and max(ids) <= MAX_ID
    for piece in () if are_ids and is_unicode("".join(pieces)) else pieces:
        require_id(entries, piece)
        if not is_unicode(piece):
            raise ValueError(f"{entries.source}: the piece '{shown(piece)}' holds a lone surrogate")
    return pieces


def read_steps(file: Fields, key: str, members: str) -> list[Fields]:
    """The step under `key`, or the `members` of a `Sequence` there, at any depth."""
    steps, waiting = [], [file.section(key)]
    while waiting:
        step = waiting.pop()
        if step.values.get("type") == "Sequence":
            items = step.sequence(members)
            waiting += reversed([items.section(index) for index in items])
        elif step.values:
            steps.append(step)
    return steps


def _untyped_kind(model: Fields) -> str:
    """Old files do not name their model, which is then known by its fields."""
    if "merges" in model:
        return "BPE"
    if isinstance(model.values.get("vocab"), list):
        return "Unigram"
    if "vocab" in model and "continuing_subword_prefix" not in model:
        return "WordLevel"
    return "WordPiece"


def read_defaults(file: Fields) -> Fields:
    """The settings that the file's padding and truncation imply. Their lengths imply none."""
    padding, truncation = file.section("padding"), file.section("truncation")
    settings = {
        "padding_side": padding.get("direction", str, "right").lower(),
        "truncation_side": truncation.get("direction", str, "right").lower(),
    }
    return Fields(settings, file.source)


def read_template(file: Fields, *, is_byte_level: bool = False) -> Template:
    """The post-processor: one that adds tokens, `ByteLevel`, or `ByteLevel` and then the former."""
    steps = read_steps(file, "post_processor", "processors")
    kinds = [step.require("type", str) for step in steps]
    byte_level = steps.pop(0) if is_byte_level and kinds[:1] == ["ByteLevel"] else None
    template = _read_processor(steps[0]) if steps else Template()
    trims = byte_level is not None and byte_level.get("trim_offsets", bool, True)
    if template is None or len(steps) > 1 or (trims and template.trim_offsets):
        raise ValueError(
            f"{file.source}: its post_processor ({shown(', '.join(kinds))}) is not supported: it "
            "must put the same special tokens round one text as round a pair, give the first text "
            "type 0, and have no other step" + " than a ByteLevel before that" * is_byte_level
        )
    if byte_level is not None and trims:
        keeps = byte_level.get("add_prefix_space", bool, True)
        return replace(template, trim_offsets=True, keeps_first_space=keeps)
    return template


def _read_processor(processor: Fields) -> Template | None:
    kind = processor.require("type", str)
    if kind in ("BertProcessing", "RobertaProcessing"):
        first, last = (require_id(processor.sequence(key), "1") for key in ("cls", "sep"))
        if kind == "BertProcessing":
            return Template.bert(first, last)
        template = Template.roberta(first, last, processor.get("trim_offsets", bool, True))
        return template.keeping_first_space(processor.get("add_prefix_space", bool, True))
    if kind == "TemplateProcessing":
        return _as_template(_spell_out(processor, "single"), _spell_out(processor, "pair"))
    return None


def write_template(template: Template, names: Mapping[int, str]) -> dict[str, Any]:
    """The post-processor. `names` spells ids."""
    (before, after), between = template.frame, template.between
    spelled = {id_: names.get(id_, str(id_)) for id_ in before + between + after}
    if template.trim_offsets:
        flags = {"trim_offsets": True, "add_prefix_space": template.keeps_first_space}
        rest = replace(template, trim_offsets=False, keeps_first_space=False)
        if len(before) == len(after) == 1 and rest == Template.roberta(before[0], after[0], False):
            first, last = ([spelled[id_], id_] for id_ in before + after)
            return {"type": "RobertaProcessing", "sep": last, "cls": first, **flags}
        steps = [{"type": "ByteLevel", **flags}, write_template(rest, names)]
        return {"type": "Sequence", "processors": steps}

    def item(place: int | str, type_id: int) -> dict[str, Any]:
        if isinstance(place, str):
            return {"Sequence": {"id": place, "type_id": type_id}}
        return {"SpecialToken": {"id": spelled[place], "type_id": type_id}}

    single, pair = _places(template)
    return {
        "type": "TemplateProcessing",
        "single": list(starmap(item, single)),
        "pair": list(starmap(item, pair)),
        "special_tokens": {
            name: {"id": name, "ids": [id_], "tokens": [name]} for id_, name in spelled.items()
        },
    }


def _places(template: Template) -> tuple[Places, Places]:
    """Of a single text, and of a pair."""
    (before, after), closing = template.frame, len(template.between) - template.opening
    first = [(place, 0) for place in (*before, "A")]
    pair = first + [(id_, 0) for id_ in template.between[:closing]]
    pair += [
        (place, template.second_type_id) for place in (*template.between[closing:], "B", *after)
    ]
    return first + [(id_, 0) for id_ in after], pair


def _as_template(single: Places, pair: Places) -> Template | None:
    ids, in_pair = ([place for place, _ in places] for places in (single, pair))
    if [place for place in ids + in_pair if isinstance(place, str)] != ["A", "A", "B"]:
        return None
    first, second = ids.index("A"), in_pair.index("B")
    between, second_type = pair[first + 1 : second], pair[second][1]
    template = Template(
        Frame(tuple(ids[:first]), tuple(ids[first + 1 :])),
        tuple(id_ for id_, _ in between),
        second_type,
        opening=sum(type_id != 0 for _, type_id in between),
    )
    return template if second_type in (0, 1) and _places(template) == (single, pair) else None


def _spell_out(processor: Fields, key: str) -> Places:
    places: Places = []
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
