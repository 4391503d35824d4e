#include <shrike/ops/normalizer.h>

#include <algorithm>
#include <cmath>

#include <shrike/core/error.h>
#include <shrike/ops/arithmetic.h>

namespace shrike {

ChannelSums::Totals ChannelSums::total(Index set, Index channel) const {
  Totals totals;
  for (Index task = 0; task < tasks_; ++task) {
    const double* sums = sums_.data() + (set * tasks_ + task) * 2 * stride();
    totals.first += sums[channel];
    totals.second += sums[stride() + channel];
  }
  return totals;
}

void require_per_channel(std::string_view op, const Shape& x, const Tensors& tensors) {
  require_floats(op, tensors);
  for (const Tensor& tensor : tensors) {
    require(tensor.shape() == Shape{x[-1]}, op, ": ", tensor.shape(),
            " is not one value for each channel of ", x);
  }
}

ChannelSums Normalizer::moments(const NormLayout& layout, Rows x) {
  ChannelSums sums(layout.sets, tasks_per_set(layout), layout.channels);
  for_each_share(layout, [&](Index set, Index task, Range rows) {
    norm_kernels().add_moments(sums.first(set, task), sums.second(set, task), x.from(rows.begin),
                               rows.size(), layout.channels);
  });
  return sums;
}

void Normalizer::measure(const ChannelSums& moments, const Tensor& weight, const Tensor& bias,
                         float eps) const {
  const Rows weights{weight.data(), weight.strides()[0]};
  const Rows biases{bias.data(), bias.strides()[0]};
  const auto count = static_cast<double>(layout_.rows * layout_.group_size);
  for (Index set = 0; set < layout_.sets; ++set) {
    for (Index first = 0; first < layout_.channels; first += layout_.group_size) {
      double mean = 0;
      double mean_square = 0;
      for (Index c = first; c < first + layout_.group_size; ++c) {
        const ChannelSums::Totals totals = moments.total(set, c);
        mean += totals.first / count;
        mean_square += totals.second / count;
      }
      const double variance = std::max(mean_square - mean * mean, 0.0);
      const double inverse_deviation = 1 / std::sqrt(variance + eps);
      for (Index c = first; c < first + layout_.group_size; ++c) {
        values(set, kMean)[c] = static_cast<float>(mean);
        values(set, kVariance)[c] = static_cast<float>(variance);
        values(set, kInverseDeviation)[c] = static_cast<float>(inverse_deviation);
        values(set, kScale)[c] = static_cast<float>(*weights[c] * inverse_deviation);
        values(set, kShift)[c] = static_cast<float>(*biases[c] - mean * values(set, kScale)[c]);
      }
    }
  }
}

void Normalizer::update_running(const BatchNormState& norm) const {
  if (layout_.rows < 2) return;  // one value says nothing of the variance
  const float unbiased = static_cast<float>(layout_.rows) / static_cast<float>(layout_.rows - 1);
  const Rows mean{norm.running_mean.data(), norm.running_mean.strides()[0]};
  const Rows variance{norm.running_var.data(), norm.running_var.strides()[0]};
  for (Index c = 0; c < layout_.channels; ++c) {
    *mean[c] += norm.momentum * (values(0, kMean)[c] - *mean[c]);
    *variance[c] += norm.momentum * (values(0, kVariance)[c] * unbiased - *variance[c]);
  }
}

void Normalizer::apply(Rows y, Rows x, Rows residual) const {
  for_each_share(layout_, [&](Index set, Index /*task*/, Range rows) {
    norm_kernels().apply(map(set), y.from(rows.begin), x.from(rows.begin),
                         residual.from(rows.begin), rows.size(), layout_.channels);
  });
}

// With g the gradient before the activation, n = (x - mean) / deviation, and <> a group's mean:
//   d bias = sum g,   d weight = sum g n,
//   dx = (weight g - <weight g> - n <weight g n>) / deviation = scale g + slope x + offset.
void Normalizer::reduce_gradient(KeptRows x, const Segments& dy, Gradients& gradients,
                                 int weight_input) const {
  const Index channels = layout_.channels;
  ChannelSums sums(layout_.sets, tasks_per_set(layout_), channels);
  for_each_share(layout_, [&](Index set, Index task, Range rows) {
    constexpr Index kRowsAtOnce = 256;  // so that all segments find their rows of x in the cache
    for (Index top = rows.begin; top < rows.end; top += kRowsAtOnce) {
      for (const Segments::Segment& part : dy) {
        const Index c = part.first;
        norm_kernels().add_gradient_sums(map(set, c), values(set, kMean) + c,
                                         sums.first(set, task) + c, sums.second(set, task) + c,
                                         x.from(top, c), part.pixels.from(top),
                                         std::min(kRowsAtOnce, rows.end - top), part.channels);
      }
    }
  });

  std::vector<float> dweight(channels);
  std::vector<float> dbias(channels);
  const auto count = static_cast<double>(layout_.rows * layout_.group_size);
  for (Index set = 0; set < layout_.sets; ++set) {
    for (Index first = 0; first < channels; first += layout_.group_size) {
      const double inverse_deviation = values(set, kInverseDeviation)[first];
      double mean_g = 0;   // <scale g>
      double mean_gn = 0;  // <scale g n>
      for (Index c = first; c < first + layout_.group_size; ++c) {
        const ChannelSums::Totals totals = sums.total(set, c);
        dbias[c] += static_cast<float>(totals.first);
        dweight[c] += static_cast<float>(totals.second * inverse_deviation);
        mean_g += values(set, kScale)[c] * totals.first / count;
        mean_gn += values(set, kScale)[c] * totals.second * inverse_deviation / count;
      }
      const double slope = -mean_gn * inverse_deviation;
      const double offset = -mean_g - slope * values(set, kMean)[first];
      std::fill_n(values(set, kSlope) + first, layout_.group_size, static_cast<float>(slope));
      std::fill_n(values(set, kOffset) + first, layout_.group_size, static_cast<float>(offset));
    }
  }
  gradients.add(weight_input, Tensor::from({channels}, dweight));
  gradients.add(weight_input + 1, Tensor::from({channels}, dbias));
}

void Normalizer::input_gradient(Rows dx, KeptRows x, const Segments& dy, Range rows,
                                Range channels) const {
  if (rows.size() == 0) return;
  const Index set = rows.begin / layout_.rows;
  dy.for_each_in(channels, [&](const Segments::Segment& part) {
    const Index c = channels.begin + part.first;
    norm_kernels().input_gradient(map(set, c), values(set, kSlope) + c, values(set, kOffset) + c,
                                  dx.from(0, part.first), x.from(rows.begin, c),
                                  part.pixels.from(rows.begin), rows.size(), part.channels);
  });
}

FoldedNorm::FoldedNorm(const BatchNormState& norm)
    : scale(norm.weight / sqrt(norm.running_var + norm.eps)),
      shift(norm.bias - norm.running_mean * scale) {}

}  // namespace shrike
