#pragma once

// AVX-512 F, VL, BW and DQ. portable.h says what each name means.

#include <immintrin.h>

#include <shrike/core/index.h>

namespace shrike::avx512 {

inline constexpr int kLanes = 16;
inline constexpr int kRegisters = 32;
using Vec = float __attribute__((vector_size(64)));
using IntVec = int __attribute__((vector_size(64)));

// The unmasked forms of max, min and sqrt trip GCC 12's warning about uninitialised values.
inline constexpr __mmask16 kAllLanes = 0xffff;

inline Vec mul_add(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
inline Vec max(Vec a, Vec b) { return _mm512_maskz_max_ps(kAllLanes, a, b); }
inline Vec min(Vec a, Vec b) { return _mm512_maskz_min_ps(kAllLanes, a, b); }
inline Vec sqrt(Vec a) { return _mm512_maskz_sqrt_ps(kAllLanes, a); }

// Only for CPUs with AVX512_BF16, which kernels must ask has_bf16() about.
#define SHRIKE_HAS_DOT_PAIRS
inline Vec dot_pairs(Vec a, Vec b, Vec c) { return _mm512_dpbf16_ps(c, __m512bh(a), __m512bh(b)); }

inline __mmask16 first_lanes(Index count) { return static_cast<__mmask16>((1U << count) - 1); }

inline Vec load_first(const float* from, Index count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

inline void store_first(float* to, Vec v, Index count) {
  _mm512_mask_storeu_ps(to, first_lanes(count), v);
}

}  // namespace shrike::avx512
