#pragma once

#include <shrike/core/rows.h>
#include <shrike/core/simd/isa.h>

namespace shrike {

/// The left side of a product, at any strides: element (r, k) is data[r * row_stride + k * step].
struct Factor {
  float* data;
  Index row_stride;
  Index step;
};

/// The right side, cut into panels of ProductKernels::panel_width columns. Row k of panel j starts
/// at data[j * panel_stride + k * step]. Rows must be readable up to a whole number of vectors.
struct Panels {
  float* data;
  Index step;
  Index panel_stride;
};

/// Memory that will be needed next.
struct Upcoming {
  const float* data = nullptr;
  Index floats = 0;
};

/// c[rows, columns] = a[rows, depth] b[depth, columns], plus the old c if `accumulate` is set.
/// Matrix multiplication and all three passes of every dense convolution come down to this.
struct Product {
  Index rows;
  Index columns;
  Index depth;
  Factor a;
  Panels b;
  Rows c;
  bool accumulate = false;
  /// Fetched into the cache bit by bit, while the arithmetic goes on.
  Upcoming next_weights;
  Upcoming next_pixels;
};

struct ProductKernels {
  Index lanes;
  Index panel_width;
  Index tile_rows;  // row counts that are multiples of this waste no registers
  void (*multiply)(const Product& product);

  /// The same where a and b hold a pair of bf16 in each float, for two steps of the depth.
  void (*multiply_pairs)(const Product& product);
  /// These make the pairs from neighbouring columns or rows; an odd last one is paired with zero.
  /// pair_rows writes whole vectors.
  void (*pair_columns)(Rows to, Rows from, Index rows, Index columns);
  void (*pair_rows)(Rows to, Rows from, Index rows, Index columns);
};

SHRIKE_IN_EACH_TARGET(extern const ProductKernels kProductKernels)

}  // namespace shrike
