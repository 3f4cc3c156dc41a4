"""What a program can see of warppiece: names, arguments and flags, as plain data."""

import inspect

import typer

import warppiece
from warppiece._cli import app


def describe(vocab, scratch):
    """From a name to its parameters as [name, kind, default], or to None if it is not called."""
    tok = warppiece.Tokenizer.from_pretrained(vocab, backend="reference")
    batch, ragged = tok(["hello"]), tok.encode_ragged(["hello"])
    instances = {
        "Tokenizer": tok,
        "SubwordTokenizer": warppiece.SubwordTokenizer(vocab, backend="reference"),
        "AddedToken": warppiece.AddedToken("a"),
        "Text": warppiece.Text(b"", [0]),
        "Ragged": ragged,
        "Backend": warppiece.Backend,
        "BatchEncoding": batch,
        "Encoding": batch[0],
        "Summary": warppiece.encode_files(vocab, scratch / "out.npy", tok),
    }
    found = {name: _parameters(getattr(warppiece, name)) for name in warppiece.__all__}
    for owner, instance in instances.items():
        for name in dir(instance):
            if not name.startswith("_") or name in ("__call__", "__len__", "__getitem__"):
                found[f"{owner}.{name}"] = _parameters(getattr(instance, name))
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            for flag in (*option.opts, *option.secondary_opts):
                usual = "required" if option.required else str(option.default)
                found[f"warppiece {name} {flag}"] = [[flag, f"{option.nargs} values", usual]]
    return found


def _parameters(value):
    if not callable(value):
        return None
    parameters = inspect.signature(value).parameters.values()
    return [[each.name, each.kind.name, _default(each)] for each in parameters]


def _default(parameter):
    if parameter.default is parameter.empty:
        return "required"
    return "a sentinel" if type(parameter.default) is object else repr(parameter.default)
