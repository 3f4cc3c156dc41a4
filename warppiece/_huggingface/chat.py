"""Chat templates in a tokenizer's files. They are text here: only transformers renders them."""

import re
from pathlib import Path

from warppiece._files import read_text
from warppiece._formats.description import ChatTemplate
from warppiece._formats.fields import Fields, shown
from warppiece._formats.interface import Sources

KEY, DEFAULT = "chat_template", "default"
FILE, FOLDER, SUFFIX = "chat_template.jinja", "additional_chat_templates", ".jinja"


def read_chat_template(sources: Sources) -> ChatTemplate:
    """Files of their own overrule tokenizer_config.json."""
    files = sources.files
    paths = {DEFAULT: files.chat_template} if files.chat_template else {}
    if files.more_chat_templates:
        paths |= {path.stem: path for path in sorted(files.more_chat_templates.glob(f"*{SUFFIX}"))}
    if KEY in sources.keywords or not paths:
        return checked_template(sources.layer(KEY))
    named = {name: re.sub(r"\r\n?", "\n", read_text(path)) for name, path in paths.items()}
    return named[DEFAULT] if list(named) == [DEFAULT] else named


def checked_template(fields: Fields) -> ChatTemplate:
    """One template, or several by name: a mapping, or a list of names with templates."""
    if isinstance(value := fields.values.get(KEY), dict):
        named = fields.section(KEY)
        return {name: named.require(name, str) for name in named}
    if isinstance(value, list | tuple):
        items = fields.sequence(KEY)
        entries = map(items.section, items)
        return {entry.require("name", str): entry.require("template", str) for entry in entries}
    return fields.get(KEY, str, None)


def chat_template_paths(folder: Path) -> list[Path]:
    """Those from which loading would take templates."""
    return [*folder.glob(FILE), *folder.glob(f"{FOLDER}/*{SUFFIX}")]


def chat_template_files(template: ChatTemplate) -> dict[str, str]:
    named = {DEFAULT: template} if isinstance(template, str) else template or {}
    for name in named:
        if not name or Path(name + SUFFIX).stem != name:
            raise ValueError(f"a chat template named '{shown(name)}' cannot be saved as a file")
    return {
        FILE if name == DEFAULT else f"{FOLDER}/{name}{SUFFIX}": text
        for name, text in named.items()
    }
