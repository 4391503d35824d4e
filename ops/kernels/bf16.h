#pragma once

// A bf16 number is the upper half of a float. Two of them, a pair, take the place of one float,
// the first in the lower half; so code that only moves floats moves pairs too.

#include <cstdint>

#include <shrike/core/simd/vec.h>

namespace shrike::SHRIKE_TARGET {

using Bits = std::uint32_t __attribute__((vector_size(sizeof(Vec))));

/// Each upper half is the nearest bf16.
inline Bits rounded(Vec v) { return Bits(v) + 0x8000; }

inline Vec pair_up(Vec first, Vec second) {
  return Vec(rounded(first) >> 16 | (rounded(second) & 0xffff0000));
}
inline Vec first_of(Vec pairs) { return Vec(Bits(pairs) << 16); }
inline Vec second_of(Vec pairs) { return Vec(Bits(pairs) & 0xffff0000); }

/// The lanes of two vectors in their order, as bf16.
SHRIKE_INLINE inline Vec narrowed(Vec low, Vec high) {
  using Halves = std::uint16_t __attribute__((vector_size(sizeof(Vec))));
  return [&]<int... kI>(std::integer_sequence<int, kI...>) SHRIKE_INLINE {
    return Vec(
        __builtin_shufflevector(Halves(rounded(low)), Halves(rounded(high)), (2 * kI + 1)...));
  }
  (std::make_integer_sequence<int, 2 * kLanes>{});
}

/// Reads bf16 numbers as floats.
template <class Lanes>
SHRIKE_INLINE inline Vec load(const std::uint16_t* from, Lanes lanes) {
  std::uint16_t __attribute__((vector_size(sizeof(Vec) / 2))) halves = {};
  __builtin_memcpy(&halves, from, Index{lanes} * sizeof *from);
  return Vec(__builtin_convertvector(halves, Bits) << 16);
}

}  // namespace shrike::SHRIKE_TARGET
