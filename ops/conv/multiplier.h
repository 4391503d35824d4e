#pragma once

#include <shrike/ops/packed.h>
#include <shrike/ops/precision.h>

namespace shrike::conv {

/// Does one thread's products at a precision. Maps are f32, so for bf16 each block is rounded on
/// its way from the cache into the product.
class Multiplier {
 public:
  explicit Multiplier(Precision precision) : precision_(precision) {}

  /// For as_factor(rows) times weights, which were packed at this precision.
  void by_weights(Product p) {
    if (precision_ == Precision::f32) return product_kernels().multiply(p);
    const Index pairs = ceil_div(p.depth, 2);
    const Rows a{room(p.rows * padded_stride(pairs)), padded_stride(pairs)};
    product_kernels().pair_columns(a, {p.a.data, p.a.row_stride}, p.rows, p.depth);
    p.a = as_factor(a);
    p.depth = pairs;
    product_kernels().multiply_pairs(p);
  }

  /// For transposed(rows) times as_panels(rows): a sum over pixels, as in the weights' gradient.
  void over_rows(Product p) {
    if (precision_ == Precision::f32) return product_kernels().multiply(p);
    const Index pairs = ceil_div(p.depth, 2);
    const Rows a{room(pairs * (padded_stride(p.rows) + padded_stride(p.columns))),
                 padded_stride(p.rows)};
    const Rows b{a[pairs], padded_stride(p.columns)};
    product_kernels().pair_rows(a, {p.a.data, p.a.step}, p.depth, p.rows);
    product_kernels().pair_rows(b, {p.b.data, p.b.step}, p.depth, p.columns);
    p.a = transposed(a);
    p.b = as_panels(b);
    p.depth = pairs;
    product_kernels().multiply_pairs(p);
  }

 private:
  float* room(Index floats) {
    if (floats > capacity_) memory_ = Scratch(capacity_ = floats);
    return memory_.data();
  }

  Precision precision_;
  Scratch memory_;
  Index capacity_ = 0;
};

}  // namespace shrike::conv
