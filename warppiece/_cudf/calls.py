"""cuDF's two calls and their checks. `stride` is the overlap in one and the step in the other."""

import operator
import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from warppiece._files import PathLike
from warppiece._rows.tensors import choose_destination
from warppiece.implementations.arrays import Array
from warppiece.implementations.device.probe import why_cupy_cannot_run
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import IDS, MASK, METADATA, Allocate, Layout
from warppiece.implementations.ragged import NO_FRAME, Frame
from warppiece.implementations.registry import AUTO
from warppiece.implementations.text import Text

from .model import Model, cached_model, load_model
from .rows import as_rows
from .windows import encode_and_pack

_MOST_CELLS = 2**31 - 1
_TENSOR_KINDS = ("cp", "np", "pt", "tf")


class _Unstated(int):
    """cuDF's default of True, told apart from a True that the caller chose."""

    def __repr__(self) -> str:
        return "True"


_UNSTATED: Any = _Unstated(True)


class SubwordTokenizer:
    """cuDF's class of this name. `hash_file` is a cuDF hash file or a vocab.txt."""

    def __init__(
        self, hash_file: PathLike, do_lower_case: bool = _UNSTATED, *, backend: str = AUTO
    ) -> None:
        self._model = load_model(hash_file, bool(do_lower_case), backend)
        self._do_lower_case = bool(do_lower_case)
        _check_case(self._model, hash_file, "do_lower_case", do_lower_case)

    @property
    def backend(self) -> str:
        """The name of the backend in use."""
        return self._model.encoder.backend.name

    @property
    def do_lower_case(self) -> bool:
        return self._do_lower_case

    def __call__(
        self,
        text: Any,
        max_length: int,
        max_num_rows: int,
        add_special_tokens: bool = True,
        padding: str = "max_length",
        truncation: bool | str = False,
        stride: int = 0,
        return_tensors: str | None = None,
        return_token_type_ids: bool = False,
    ) -> dict[str, Any]:
        """`input_ids`, `attention_mask` and `metadata`, each with a row for every window.

        Without `truncation`, a long row gives windows that overlap by `stride` tokens.
        `return_tensors` is "cp", "np", "pt" or "tf"; by default, the backend's own arrays.
        `max_num_rows` is ignored, as it was in cuDF.
        """
        if return_token_type_ids:
            raise NotImplementedError("return_token_type_ids needs warppiece.Tokenizer")
        truncate = bool(truncation) and truncation != "do_not_truncate"
        if not truncate:
            _check_untruncated(add_special_tokens)
        if padding != "max_length":
            raise NotImplementedError(f"padding must be 'max_length', not {padding!r}")
        length, overlap = _integer("max_length", max_length), _integer("stride", stride)
        if overlap >= length:
            raise ValueError(f"stride, {overlap}, must be less than max_length, {length}")
        if return_tensors is not None and return_tensors not in _TENSOR_KINDS:
            raise NotImplementedError(
                f"return_tensors must be one of {_TENSOR_KINDS}, not {return_tensors!r}"
            )
        if overlap < 0:
            raise RuntimeError(f"stride must not be negative, but is {overlap}")

        backend = self._model.encoder.backend
        rows = _checked_rows(text, length, backend)
        frame = self._frame(length) if add_special_tokens else NO_FRAME
        if return_tensors == "cp" and not backend.on_device and (reason := why_cupy_cannot_run()):
            raise RuntimeError(
                f"return_tensors='cp' needs a GPU, so pass 'np' or omit it: {reason}"
            )
        destination = choose_destination(return_tensors, None, backend.on_device)
        layout = _layout(length, frame, return_tensors in ("pt", "tf"), destination.allocate)
        step = None if truncate else length - overlap
        with destination.working_on(rows.data):
            return destination.convert(encode_and_pack(backend, rows, layout, step))

    def _frame(self, length: int) -> Frame:
        if self._model.frame is None:
            raise ValueError("the vocabulary lacks [CLS] or [SEP]: pass add_special_tokens=False")
        if length < 2:
            raise ValueError(f"max_length={length} leaves no room for the two special tokens")
        first, last = self._model.frame
        return Frame((first,), (last,))


def subword_tokenize(
    text: Any,
    hash_file: PathLike,
    max_length: int = 64,
    stride: int = 48,
    do_lower: bool = _UNSTATED,
    do_truncate: bool = False,
    max_rows_tensor: int = 500,
    *,
    backend: str = AUTO,
) -> tuple[Array, Array, Array]:
    """cuDF's `Series.str.subword_tokenize`: ids, mask and metadata, as flat uint32 arrays.

    Without `do_truncate`, a long row gives windows that start `stride` tokens apart.
    `hash_file`, a cuDF hash file or a vocab.txt, is read again only if it has changed.
    `max_rows_tensor` is ignored.
    """
    model = cached_model(hash_file, bool(do_lower), backend)
    _check_case(model, hash_file, "do_lower", do_lower)
    length, step = _integer("max_length", max_length), _integer("stride", stride)
    if step > length:
        raise RuntimeError(f"stride, {step}, must not exceed max_length, {length}")
    if step < 0:
        raise ValueError(f"stride must not be negative, but is {step}")
    if length < 1:
        raise ValueError(f"max_length must be at least 1, but is {length}")

    chosen = model.encoder.backend
    rows = _checked_rows(text, length, chosen)
    layout = _layout(length, NO_FRAME, False, None)
    packed = encode_and_pack(chosen, rows, layout, None if do_truncate else step)
    ids, mask, metadata = (packed.buffer[s.start : s.stop] for s in packed.plan.sections)
    return ids, mask, metadata


def _check_case(model: Model, path: PathLike, keyword: str, lowercase: bool) -> None:
    if lowercase is _UNSTATED and model.is_cased:
        warnings.warn(
            f"{path} has capital letters, but text will be lower-cased, as that is the default: "
            f"set {keyword}",
            stacklevel=3,
        )


def _check_untruncated(add_special_tokens: bool) -> None:
    if add_special_tokens:
        raise NotImplementedError(
            "special tokens are added only to truncated rows: pass truncation=True or "
            "add_special_tokens=False"
        )
    warnings.warn(  # It opens as cuDF's did, for the filters that pipelines have.
        "When truncation is not True, overflowing tokens are always returned, as further windows; "
        "Hugging Face returns them only on request",
        UserWarning,
        stacklevel=3,
    )


def _integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def _checked_rows(text: Any, length: int, backend: Engine) -> Text:
    rows = as_rows(text, backend.on_device)
    if length * (len(rows) or 1) > _MOST_CELLS:
        raise OverflowError(
            f"{len(rows):,} rows of max_length {length:,} are over cuDF's limit of "
            f"{_MOST_CELLS:,} ids: pass fewer rows at a time, or a smaller max_length"
        )
    return rows


@lru_cache(maxsize=256)
def _layout(length: int, frame: Frame, signed: bool, allocate: Allocate | None) -> Layout:
    keep = length - frame.size
    dtype = np.int32 if signed else np.uint32
    return Layout((IDS, MASK, METADATA), length, keep, frame=frame, dtype=dtype, allocate=allocate)
