#pragma once

// The maths that batch norm, group norm and the fused convolution share.
//
// A map is cut into `sets` of rows, and its channels into groups; each group of each set has one
// mean and variance. Batch norm has one set and a group per channel; group norm a set per image.

#include <shrike/core/memory.h>
#include <shrike/core/op.h>
#include <shrike/ops/kernels/norm.h>
#include <shrike/ops/norm.h>
#include <shrike/ops/segments.h>

namespace shrike {

inline const NormKernels& norm_kernels() { return SHRIKE_ACTIVE(kNormKernels); }

/// Two sums for each channel of each set. Every task of a parallel loop adds to a copy of its own,
/// and the copies are added in order, so the totals do not depend on timing.
class ChannelSums {
 public:
  ChannelSums(Index sets, Index tasks, Index channels)
      : tasks_(tasks), channels_(channels), sums_(sets * tasks * 2 * stride()) {}

  double* first(Index set, Index task) {
    return sums_.data() + (set * tasks_ + task) * 2 * stride();
  }
  double* second(Index set, Index task) { return first(set, task) + stride(); }

  struct Totals {
    double first = 0;
    double second = 0;
  };
  Totals total(Index set, Index channel) const;

 private:
  Index stride() const { return channels_ + 8; }  // keeps tasks off each other's cache lines

  Index tasks_;
  Index channels_;
  ScratchVector<double> sums_;
};

struct NormLayout : RowSets {
  Index group_size;
};

/// Throws, naming the op, unless each tensor has one element for each channel of x.
void require_per_channel(std::string_view op, const Shape& x, const Tensors& tensors);

/// y = activation((x - mean) / deviation * weight + bias), and its gradients.
class Normalizer {
 public:
  /// The sums of x and of x^2.
  static ChannelSums moments(const NormLayout& layout, Rows x);

  /// The floats of `state`, which is what the backward pass must keep besides x.
  static Index state_size(const NormLayout& layout) {
    return layout.sets * kCount * layout.channels;
  }

  Normalizer(const NormLayout& layout, float* state, Activation activation)
      : layout_(layout), activation_(activation), values_(state) {}

  /// Fills the state.
  void measure(const ChannelSums& moments, const Tensor& weight, const Tensor& bias,
               float eps) const;

  /// Moves a batch norm's running statistics towards this batch's.
  void update_running(const BatchNormState& norm) const;

  /// y = the normalised x + residual, which may be absent.
  void apply(Rows y, Rows x, Rows residual) const;

  /// The first pass backward: gives the weight and bias, which are inputs `weight_input` and the
  /// next, their gradients, and works out how much the statistics contribute to dx.
  void reduce_gradient(KeptRows x, const Segments& dy, Gradients& gradients,
                       int weight_input) const;

  /// The second pass, for some rows of one set and some channels; dx starts at the first of each.
  void input_gradient(Rows dx, KeptRows x, const Segments& dy, Range rows, Range channels) const;

 private:
  // The rows of the state, for each set.
  enum Quantity { kMean, kVariance, kInverseDeviation, kScale, kShift, kSlope, kOffset, kCount };

  float* values(Index set, Quantity quantity) const {
    return values_ + (set * kCount + quantity) * layout_.channels;
  }
  ChannelMap map(Index set, Index channel = 0) const {
    return {values(set, kScale) + channel, values(set, kShift) + channel, activation_};
  }

  NormLayout layout_;
  Activation activation_;

  float* values_;
};

/// A batch norm outside training is x * scale + shift. These are taped like any arithmetic.
struct FoldedNorm {
  explicit FoldedNorm(const BatchNormState& norm);

  Tensor scale;
  Tensor shift;
};

}  // namespace shrike
