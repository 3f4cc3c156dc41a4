// UTF-8 that has been checked. Decoding is in device/utf8.cuh, since planning needs it too.
#pragma once
#include "../../device/utf8.cuh"

__device__ inline i64 character_start(const u8* data, i64 byte) {
    while (is_continuation(data[byte])) --byte;
    return byte;
}
