"""cuDF's hash file, a two-level perfect hash from word pieces to ids, in exact integers.

A piece becomes a 48-bit key. The outer hash takes the key to a bin, and that bin's own inner hash
takes it to a slot. The file holds no strings, so any string with a token's key gets its id.
"""

from dataclasses import dataclass, field

KEY_MULTIPLIER = 65599
KEY_BITS = 48
ID_BITS = 16
PRIME = 2**48 + 21
MAX_BIN_SIZE = 255

_KEY_MASK = 2**KEY_BITS - 1


def key_of(string: str) -> int:
    """The sdbm hash of the code points (not the UTF-8 bytes). A piece is hashed with its `##`."""
    key = 0
    for character in string:
        key = (KEY_MULTIPLIER * key + ord(character)) & _KEY_MASK
    return key


def universal_hash(k: int, a: int, b: int, m: int) -> int:
    """Send key `k` to one of `m` places.

    The textbook formula is `((a*k + b) mod PRIME) mod m`. But cuDF wrote and read its files in
    unsigned 64-bit arithmetic, where `a*k`, of up to 96 bits, loses its top. That loss is part of
    the format: without it two thirds of bert-base-uncased's tokens are sought in the wrong slot.
    """
    wrapped = (a * k + b) & (2**64 - 1)  # mod 2^64
    return wrapped % PRIME % m


def pack_coefficient(a: int, b: int, size: int) -> int:
    """A bin's inner hash and number of slots, as one 64-bit number."""
    return a << 16 | b << 9 | size


def unpack_coefficient(coefficient: int) -> tuple[int, int, int]:
    """A bin's `a` (bits 16 to 63), `b` (bits 9 to 15) and size (bits 0 to 7). Bit 8 is ignored."""
    return coefficient >> 16, (coefficient >> 9) & 127, coefficient & 255


def pack_slot(key: int, token_id: int) -> int:
    return key << ID_BITS | token_id


def unpack_slot(slot: int) -> tuple[int, int]:
    """A slot's key (bits 16 to 63) and id (bits 0 to 15)."""
    return divmod(slot, 1 << ID_BITS)


def check_bin(coefficient: int, offset: int, slot_count: int) -> None:
    """Raise ValueError unless the bin lies inside a table of `slot_count` slots."""
    _, _, size = unpack_coefficient(coefficient)
    if offset + size > slot_count:
        raise ValueError(
            f"a bin of size {size} at offset {offset} points outside the table of "
            f"{slot_count} slots"
        )


@dataclass(frozen=True)
class HashFile:
    """The numbers in a hash file, checked so that a kernel may use them as they are.

    There is at least one bin, and `offset + size <= len(slots)` for each. Offsets fit in 32 bits,
    ids in 16 and everything else in 64, all unsigned. An empty bin's offset may be `len(slots)`,
    and there may be no slots, so a lookup must test the size before it reads.
    """

    outer_a: int
    outer_b: int
    coefficients: tuple[int, ...] = field(repr=False)
    bin_offsets: tuple[int, ...] = field(repr=False)
    slots: tuple[int, ...] = field(repr=False)
    unknown_id: int
    first_id: int
    separator_id: int

    def __post_init__(self) -> None:
        _check_unsigned("outer_a and outer_b", (self.outer_a, self.outer_b), 64)
        _check_unsigned("coefficients", self.coefficients, 64)
        _check_unsigned("bin_offsets", self.bin_offsets, 32)
        _check_unsigned("slots", self.slots, 64)
        _check_unsigned("ids", (self.unknown_id, self.first_id, self.separator_id), ID_BITS)
        if not self.coefficients:
            raise ValueError("a hash file needs at least one bin")
        if len(self.coefficients) != len(self.bin_offsets):
            raise ValueError("a hash file needs one offset for each coefficient")
        for coefficient, offset in zip(self.coefficients, self.bin_offsets, strict=True):
            check_bin(coefficient, offset, len(self.slots))

    def get(self, piece: str, /) -> int | None:
        """The id stored under the piece's key, or None.

        A slot holding 0 is not special: it gives id 0 to key 0, the key of the empty string.
        """
        key = key_of(piece)
        bin_index = universal_hash(key, self.outer_a, self.outer_b, len(self.coefficients))
        a, b, size = unpack_coefficient(self.coefficients[bin_index])
        if size == 0:
            return None
        slot = self.slots[self.bin_offsets[bin_index] + universal_hash(key, a, b, size)]
        stored_key, token_id = unpack_slot(slot)
        return token_id if stored_key == key else None

    def to_text(self) -> str:
        """The file's contents."""
        bins = zip(self.coefficients, self.bin_offsets, strict=True)
        lines = [
            self.outer_a,
            self.outer_b,
            len(self.coefficients),
            *(f"{coefficient} {offset}" for coefficient, offset in bins),
            len(self.slots),
            *self.slots,
            self.unknown_id,
            self.first_id,
            self.separator_id,
        ]
        return "".join(f"{line}\n" for line in lines)


def _check_unsigned(name: str, values: tuple[int, ...], bits: int) -> None:
    # A list could change after the check, and a NumPy integer would not be exact.
    if not isinstance(values, tuple):
        raise TypeError(f"{name} must be a tuple, not {type(values).__name__}")
    limit = 2**bits
    for value in values:
        if type(value) is not int:
            raise TypeError(f"{name} must be Python integers, not {type(value).__name__}")
        if not 0 <= value < limit:
            raise ValueError(f"{name} must fit in {bits} unsigned bits, and {value} does not")
