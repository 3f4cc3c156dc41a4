"""The instructions that Triton has no word for. Only warp.py and memory.py call them.

A program must be one warp, with an element of each tensor in each lane. Triton's branches are then
taken by all lanes or none, so every lane is present at each vote and shuffle.
"""

import triton
import triton.language as tl
from triton.language import inline_asm_elementwise as asm
from triton.language import uint32 as u32

from .. import tuning

INLINE_PTX = tl.constexpr(tuning.INLINE_PTX)
_PURE = tl.constexpr(True)
_ORDERED = tl.constexpr(False)
"""The compiler neither moves nor drops such a one. It must have a result, even if it is a store."""


@triton.jit
def _own(own: tl.tensor, _other: tl.tensor) -> tl.tensor:
    return own


@triton.jit
def as_scalar(same: tl.tensor) -> tl.tensor:
    """For a value that all lanes share. The assembler drops this reduction's unused shuffles."""
    return tl.reduce(same, 0, _own)


@triton.jit
def sync_lanes() -> None:
    asm("bar.warp.sync -1;", "=r", (), u32, _ORDERED, 1)


@triton.jit
def ballot(condition: tl.tensor) -> tl.tensor:
    return asm("vote.sync.ballot.b32 $0, $1, -1;", "=r,b", (condition,), u32, _ORDERED, 1)


@triton.jit
def vote_any(condition: tl.tensor) -> tl.tensor:
    return asm("vote.sync.any.pred $0, $1, -1;", "=b,b", (condition,), tl.int1, _ORDERED, 1)


@triton.jit
def shuffle(values: tl.tensor, lanes: tl.tensor) -> tl.tensor:
    code: tl.constexpr = "shfl.sync.idx.b32 $0, $1, $2, 31, -1;"
    return asm(code, "=r,r,r", (values, lanes), values.dtype, _ORDERED, 1)


@triton.jit
def add_earlier_lane(values: tl.tensor, distance: tl.tensor) -> tl.tensor:
    code: tl.constexpr = """{ .reg .pred exists;
        shfl.sync.up.b32 $0|exists, $1, $2, 0, -1;
        @exists add.s32 $0, $0, $1; }"""
    return asm(code, "=&r,r,r", (values, distance), tl.int32, _ORDERED, 1)


@triton.jit
def highest_bit(bits: tl.tensor) -> tl.tensor:
    return asm("bfind.u32 $0, $1;", "=r,r", (bits,), tl.int32, _PURE, 1)


@triton.jit
def low_bits(count: tl.tensor) -> tl.tensor:
    return asm("bmsk.clamp.b32 $0, 0, $1;", "=r,r", (count,), u32, _PURE, 1)


@triton.jit
def allocate_shared(size: tl.constexpr) -> tl.tensor:
    """Returns its address, which like those below has 32 bits."""
    code: tl.constexpr = f"{{ .shared .align 16 .b8 tile[{size}]; mov.u32 $0, tile; }}"
    return asm(code, "=r", (), u32, _ORDERED, 1)


@triton.jit
def load_shared(address: tl.tensor, bits: tl.constexpr) -> tl.tensor:
    code: tl.constexpr = f"ld.shared.u{bits} $0, [$1];"
    return asm(code, "=r,r", (address,), u32, _ORDERED, 1)


@triton.jit
def load_shared_if(
    address: tl.tensor, bits: tl.constexpr, active: tl.tensor, other: tl.tensor
) -> tl.tensor:
    code: tl.constexpr = f"@$2 ld.shared.u{bits} $0, [$1];"
    return asm(code, "=r,r,b,0", (address, active, other), u32, _ORDERED, 1)


@triton.jit
def store_shared(
    address: tl.tensor, bits: tl.constexpr, value: tl.tensor, active: tl.tensor
) -> None:
    code: tl.constexpr = f"@$3 st.shared.u{bits} [$1], $2;"
    asm(code, "=r,r,r,b", (address, value, active), u32, _ORDERED, 1)


@triton.jit
def update_shared(
    address: tl.tensor, operation: tl.constexpr, value: tl.tensor, active: tl.tensor
) -> None:
    code: tl.constexpr = f"@$3 red.shared.{operation}.b32 [$1], $2;"
    asm(code, "=r,r,r,b", (address, value, active), u32, _ORDERED, 1)


@triton.jit
def load_shared_vector(address: tl.tensor) -> tuple[tl.tensor, ...]:
    code: tl.constexpr = "ld.shared.v4.u32 {$0, $1, $2, $3}, [$4];"
    return asm(code, "=r,=r,=r,=r,r", (address,), (u32, u32, u32, u32), _ORDERED, 1)


@triton.jit
def store_shared_vector(address: tl.tensor, four: tl.tuple) -> None:
    code: tl.constexpr = "st.shared.v4.u32 [$1], {$2, $3, $4, $5};"
    asm(code, "=r,r,r,r,r,r", (address, four[0], four[1], four[2], four[3]), u32, _ORDERED, 1)


@triton.jit
def load_global_vector(address: tl.tensor, cache: tl.constexpr) -> tuple[tl.tensor, ...]:
    code: tl.constexpr = f"ld.global.{cache}.v4.u32 {{$0, $1, $2, $3}}, [$4];"
    return asm(code, "=r,=r,=r,=r,l", (address,), (u32, u32, u32, u32), _ORDERED, 1)
