"""Edited copies of the tutorial's plug-in."""

from tests.tiny import ROOT
from warppiece.harness.mutants.planting import apply_edits

EXAMPLE = ROOT / "examples" / "gpu_plugin"

_WRITE_SPAN = """
__device__ void write_span(const Stretch& in, int* id, i64 begin, i64 end, bool starts_word) {
    if (!warppiece::SPANS) return;
    i64 token = id - in.ids;
    in.spans[2 * token] = begin, in.spans[2 * token + 1] = end, in.word_starts[token] = starts_word;
}
"""
_UNKNOWN = "*ids = tables.unknown_id;"
_KNOWN = "if (ids) ids[count] = piece.id;"
WITH_SPANS = {
    "kernel": {
        "struct Piece {": f"{_WRITE_SPAN}struct Piece {{",
        _UNKNOWN: f"{_UNKNOWN} write_span(in, ids, at, end, true);",
        _KNOWN: f"{_KNOWN} if (ids) write_span(in, ids + count, at, piece.end, at == begin);",
    },
    "host": {"has_spans = False": "has_spans = True"},
}


def copy_plugin(folder, kernel=None, host=None):
    """Returns its name as a backend."""
    for name, edits in (("first_kernel.cu", kernel), ("first_kernel.py", host)):
        text = (EXAMPLE / name).read_text("utf-8")
        (folder / name).write_text(apply_edits(text, edits or {}, name), "utf-8")
    return "first_kernel:FirstKernel"
