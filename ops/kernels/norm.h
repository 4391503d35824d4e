#pragma once

// The passes over a map that norms make, and that a convolution makes on its way out or back.

#include <cstddef>

#include <shrike/core/rows.h>
#include <shrike/core/simd/isa.h>
#include <shrike/ops/activation_kind.h>

namespace shrike {

/// activation(x * scale + shift), with one scale and shift for each channel.
struct ChannelMap {
  const float* scale;
  const float* shift;
  Activation activation;
};

/// A norm's input as it was kept for the backward pass: floats, or pairs of bf16.
struct KeptRows {
  KeptRows(Rows rows, bool in_pairs = false)  // NOLINT(google-explicit-constructor)
      : data(reinterpret_cast<const std::byte*>(rows.data)),
        stride(in_pairs ? 2 * rows.stride : rows.stride),
        bf16(in_pairs) {}

  KeptRows from(Index row, Index column) const {
    KeptRows rest = *this;
    rest.data += (row * stride + column) * (bf16 ? 2 : 4);
    return rest;
  }

  const std::byte* data;
  Index stride;  // in elements
  bool bf16;
};

/// Below, g = dy * activation'(x * scale + shift).
struct NormKernels {
  /// y = map(x) + residual, which may be absent. y may be x.
  void (*apply)(const ChannelMap& map, Rows y, Rows x, Rows residual, Index rows, Index channels);
  /// y = activation(y + bias) + residual; both may be absent.
  void (*finish)(Activation activation, Rows y, const float* bias, Rows residual, Index rows,
                 Index channels);
  /// sums[c] += sum x, and squares[c] += sum x^2.
  void (*add_moments)(double* sums, double* squares, Rows x, Index rows, Index channels);
  /// sums[c] += sum g, and products[c] += sum g (x - mean[c]).
  void (*add_gradient_sums)(const ChannelMap& map, const float* mean, double* sums,
                            double* products, KeptRows x, Rows dy, Index rows, Index channels);
  /// dx = g * scale + x * slope + offset.
  void (*input_gradient)(const ChannelMap& map, const float* slope, const float* offset, Rows dx,
                         KeptRows x, Rows dy, Index rows, Index channels);
};

SHRIKE_IN_EACH_TARGET(extern const NormKernels kNormKernels)

}  // namespace shrike
