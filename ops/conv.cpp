#include <shrike/ops/conv.h>

#include <shrike/ops/activation.h>
#include <shrike/ops/arithmetic.h>
#include <shrike/ops/conv/op.h>
#include <shrike/ops/normalizer.h>

namespace shrike {
namespace {

using namespace conv;

// z = conv(x), and y = activation(batch_norm(z)) + residual, in training.
//
// Forward, the moments of z are taken from each block as it is finished; one more pass makes y.
// Backward, one pass sums what the norm needs, and the convolution then asks for dz block by
// block, so dz never goes to memory. Only x, z and the statistics are kept in between.
// In bf16, z is made in the memory of y, and a rounded copy of half its size is kept.
class ConvNormAct : public Convolution {
 public:
  ConvNormAct(const ConvOptions& options, BatchNormState norm, Activation kind)
      : Convolution(options, kind), norm_(std::move(norm)) {}

  std::string name() const override { return "conv_norm_act"; }

  void forward(const Tensors& inputs, const Tensor& output, Tensors& saved) const override {
    const NormLayout layout = layout_of(output);
    const Plan chosen = plan(inputs, Packing::every_call);
    const bool in_pairs = precision_ == Precision::bf16 && chosen.geometry.filters % 2 == 0;
    const AsRows kept(Tensor::empty(output.shape().with(3, layout.channels / (in_pairs ? 2 : 1))));
    const Rows z = in_pairs ? AsRows(output) : kept;
    const std::unique_ptr<Method> method = chosen.method(chosen.geometry.channels);
    const ForwardPass pass(*method, chosen.parts, {0, method->tile_count()});
    ChannelSums moments(1, pass.band_count(), layout.channels);
    const auto finish = [&](Index band, Range pixels, Range channels) {
      const Index c = channels.begin;
      norm_kernels().add_moments(moments.first(0, band) + c, moments.second(0, band) + c,
                                 z.from(pixels.begin, c), pixels.size(), channels.size());
      if (!in_pairs) return;
      product_kernels().pair_columns(kept.from(pixels.begin, c / 2), z.from(pixels.begin, c),
                                     pixels.size(), channels.size());
    };
    pass.run(Segments(parts_of(inputs)), pack_forward(chosen, inputs[kWeight]), z, finish);
    const Tensor state = Tensor::empty({Normalizer::state_size(layout)});
    const Normalizer normalizer(layout, state.data(), activation);
    normalizer.measure(moments, inputs[kNormWeight], inputs[kBias], norm_.eps);
    normalizer.apply(AsRows(output), z, AsRows(inputs[kResidual]));
    normalizer.update_running(norm_);
    save_operands(inputs, saved);
    saved.insert(saved.end(), {kept.tensor(), state});
  }

  void backward(const Tensor& dy, const Tensors& saved, Gradients& gradients) const override {
    const Tensors inputs(saved.begin(), saved.end() - 2);
    const Tensor& kept = saved[inputs.size()];
    const KeptRows z(AsRows(kept), kept.size(3) < dy.size(3));
    const Normalizer normalizer(layout_of(dy), saved.back().data(), activation);
    const Segments dy_parts(dy.channel_parts());
    normalizer.reduce_gradient(z, dy_parts, gradients, kNormWeight);
    const auto fetch = [&](Rows dz, Range pixels, Range channels) {
      normalizer.input_gradient(dz, z, dy_parts, pixels, channels);
    };
    backward_convolution(inputs, fetch, gradients);
    gradients.add(kResidual, dy);
  }

 private:
  static NormLayout layout_of(const Tensor& y) { return {{1, row_count(y), y.size(3)}, 1}; }

  BatchNormState norm_;
};

// Applies a convolution to x, or where it can, to what x was to be copied from.
template <class SomeConvolution, class... Arguments>
Tensor convolve(Tensors inputs, const Tensor& x, ConvOptions options,
                const Arguments&... arguments) {
  Tensor& weight = inputs[kWeight];
  const bool pointwise = weight.rank() == 4 && weight.size(2) == 1 && weight.size(3) == 1 &&
                         options.stride == 1 && options.padding == 0 && options.groups == 1;
  Tensors parts = pointwise ? x.channel_parts() : Tensors{x};
  if (const Tensor source = x.resampled_from();
      pointwise && source.defined() && source.size(1) > x.size(1) && weight.size(1) == x.size(3)) {
    // After space to depth, 1x1 is 2x2 at stride 2. The channels run as [dx, dy, C].
    weight = weight.reshape({weight.size(0), 2, 2, -1}).permute({0, 3, 2, 1}).contiguous();
    options.stride = 2;
    parts = {source};
  }
  // Upsampled parts stay coarse if they are so by one factor, and the last part gives the size.
  Index coarse_height = 0;
  for (Tensor& part : std::span(parts).first(parts.size() - 1)) {
    const Tensor source = part.resampled_from();
    if (!source.defined() || source.size(1) > part.size(1)) continue;
    if (coarse_height == 0) coarse_height = source.size(1);
    if (source.size(1) == coarse_height) part = source;
  }
  inputs.insert(inputs.end(), parts.begin(), parts.end());
  return apply<SomeConvolution>(inputs, options, arguments...);
}

}  // namespace

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return conv_act(x, weight, bias, options, Activation::identity);
}

Tensor conv_act(const Tensor& x, const Tensor& weight, const Tensor& bias,
                const ConvOptions& options, Activation activation, const Tensor& residual) {
  if (activation == Activation::identity || !would_tape({x, weight, bias, residual})) {
    return convolve<ConvAct>({weight, {}, bias, residual}, x, options, activation);
  }
  const Tensor y = activate(conv2d(x, weight, bias, options), activation);
  return residual.defined() ? y + residual : y;
}

Tensor conv_norm_act(const Tensor& x, const Tensor& weight, const ConvOptions& options,
                     const BatchNormState& norm, bool training, Activation activation,
                     const Tensor& residual) {
  require_per_channel("conv_norm_act", {weight.size(0)},
                      {norm.weight, norm.bias, norm.running_mean, norm.running_var});
  if (training) {
    return convolve<ConvNormAct>({weight, norm.weight, norm.bias, residual}, x, options, norm,
                                 activation);
  }
  const FoldedNorm folded(norm);
  return conv_act(x, weight * folded.scale.reshape({-1, 1, 1, 1}), folded.shift, options,
                  activation, residual);
}

}  // namespace shrike
