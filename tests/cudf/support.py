"""A small vocabulary, and the windows in plain Python."""

from warppiece.implementations.arrays import to_host

# [CLS] and [SEP] are not 101 and 102, [PAD] is not 0, and an ordinary word is.
PIECES = [*"0123456789", "[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", "[BOS]", "[", "]"]
PIECES += ["a", "ask", "mask", "eos", "x", "##x", "A", "é", "e", "."]
ID = {piece: index for index, piece in enumerate(PIECES)}
CLS, SEP, UNK = ID["[CLS]"], ID["[SEP]"], ID["[UNK]"]

KEYS = ("input_ids", "attention_mask", "metadata")


def write_vocab(path, pieces=PIECES):
    path.write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")
    return path


def spelled(rows):
    """Text whose tokens are `rows`, which hold ids below 10."""
    return [None if row is None else " ".join(map(str, row)) for row in rows]


def lists(result):
    """Ids, mask and metadata from either interface."""
    arrays = [result[key] for key in KEYS] if isinstance(result, dict) else result
    return [to_host(array).tolist() for array in arrays]


def flat(tables):
    return [[value for row in table for value in row] for table in tables]


def bare_ids(tokenizer, text, max_length=32):
    """Each row's ids, with no special tokens or padding."""
    result = tokenizer(text, max_length, 0, add_special_tokens=False, truncation=True)
    ids, mask, _ = lists(result)
    return [row[: sum(ones)] for row, ones in zip(ids, mask, strict=True)]


def expected_windows(rows, length, step, truncate=False, frame=None):
    """Ids, mask and metadata for rows of ids, a window at a time."""
    ids, mask, metadata = [], [], []
    if all(row is None for row in rows):
        return [ids, mask, metadata]
    margin = (length - step) // 2
    for index, row in enumerate(rows):
        rest, start, last = row or [], 0, False
        while not last:
            window, last = rest[:length], truncate or len(rest) <= length
            stop = max(len(window) - 1, 0) if last else length - margin - 1
            if frame:
                window = [frame[0], *window[: length - 2], frame[1]]
                start, stop = start + 1, min(stop + 1, length - 2)
            padding = [0] * (length - len(window))
            ids.append(window + padding)
            mask.append([1] * len(window) + padding)
            metadata.append([index, start, stop])
            rest, start = rest[step:], margin
    return [ids, mask, metadata]
