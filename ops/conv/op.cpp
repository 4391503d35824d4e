#include <shrike/ops/conv/op.h>

#include <cmath>

#include <shrike/core/error.h>
#include <shrike/core/graph.h>
#include <shrike/core/shared_work.h>
#include <shrike/ops/normalizer.h>

namespace shrike::conv {

Geometry Convolution::geometry(const Tensors& inputs) const {
  Shape x = {0, 0, 0, 0};
  Index coarse_height = 0;
  for (const Tensor& part : parts_of(inputs)) {
    require_map(name(), part);
    x = {part.size(0), std::max(x[1], part.size(1)), std::max(x[2], part.size(2)),
         x[3] + part.size(3)};
    coarse_height = coarse_height == 0 ? part.size(1) : std::min(coarse_height, part.size(1));
  }
  const Shape& w = inputs[kWeight].shape();
  const auto [stride, padding, groups, algorithm] = options_;
  require(stride.h > 0 && stride.w > 0 && padding.h >= 0 && padding.w >= 0 && groups > 0, name(),
          ": stride and groups must be positive, and padding must not be negative");
  require(w.rank() == 4 && w.count() > 0 && w[1] * groups == x[3] && w[0] % groups == 0, name(),
          ": the input ", x, " does not fit the weight ", w, " in ", groups, " group(s)");
  const Size2 room = {x[1] + 2 * padding.h - w[2], x[2] + 2 * padding.w - w[3]};
  require(x.count() > 0 && room.h >= 0 && room.w >= 0, name(), ": the input ", x,
          " is too small for the weight ", w);
  const Index coarseness = x[1] / std::max<Index>(coarse_height, 1);
  Precision precision = precision_;
  for (const Tensor& part : parts_of(inputs)) {
    // A pair of channels must not straddle two parts.
    if (part.size(3) < x[3] && part.size(3) % 2 != 0) precision = Precision::f32;
    const Index f = part.size(1) < x[1] ? coarseness : 1;
    require(part.size(0) == x[0] && part.size(1) * f == x[1] && part.size(2) * f == x[2], name(),
            ": ", part.shape(), " cannot be a part of ", x);
  }
  const Size2 output = {room.h / stride.h + 1, room.w / stride.w + 1};
  return {x[0],         {x[1], x[2]}, output,  x[3],       w[0],     groups,
          {w[2], w[3]}, stride,       padding, coarseness, precision};
}

Shape Convolution::output_shape(const Tensors& inputs) const {
  const Geometry g = geometry(inputs);
  const Shape shape = {g.batch, g.output.h, g.output.w, g.filters};
  require_floats(name(), inputs);
  if (inputs[kBias].defined()) require_per_channel(name(), shape, {inputs[kBias]});
  if (const Tensor& residual = inputs[kResidual]; residual.defined()) {
    require(residual.shape() == shape, name(), ": the residual ", residual.shape(),
            " does not match the output ", shape);
  }
  return shape;
}

double Convolution::flops(const Tensors& inputs) const {
  return 2 * static_cast<double>(geometry(inputs).pixels()) *
         static_cast<double>(inputs[kWeight].count());
}

void Convolution::save_operands(const Tensors& inputs, Tensors& saved) {
  saved = inputs;
  saved[kNormWeight] = saved[kBias] = saved[kResidual] = {};
}

void Convolution::backward_convolution(const Tensors& inputs, FetchGradient fetch,
                                       Gradients& gradients) const {
  Segments dx;
  for (int i = kFirstPart; i < gradients.input_count(); ++i) {
    const Gradients::Buffer buffer = gradients.buffer(i);
    dx.append(buffer.tensor, gradients.shape(i)[-1], buffer.accumulate);
  }
  const Tensor& weight = inputs[kWeight];
  const Tensor dweight = gradients.needed(kWeight) ? Tensor::empty(weight.shape()) : Tensor();
  run_backward(plan(inputs, Packing::every_call), Segments(parts_of(inputs)), weight, fetch, dx,
               dweight);
  gradients.add(kWeight, dweight);
}

Attributes ConvAct::attributes() const {
  const auto [stride, padding, groups, algorithm] = options_;
  return as_attributes(stride.h, stride.w, padding.h, padding.w, groups, activation);
}

// The first preparation picks the method for good, as it lets the plain weights go.
std::shared_ptr<const Op> ConvAct::prepare(Tensors& inputs, SharedWork& shared) const {
  Tensor& weight = inputs[kWeight];
  if (is_placeholder(weight)) return nullptr;
  Plan chosen = plan(inputs, Packing::once);
  auto prepared = std::make_shared<ConvAct>(*this);
  if (weights_ == nullptr) {
    const std::string form =
        text("conv ", chosen.kind, ' ', chosen.parts, ' ', chosen.geometry.stride.h, ' ',
             precision_name(chosen.geometry.precision));
    prepared->weights_ = shared.once<Weights>(weight, form, [&] { return packed(chosen, weight); });
    weight = Tensor::scalar(std::nan("")).expand(weight.shape());
  }
  chosen.kind = prepared->weights_->kind;
  chosen.geometry.precision = prepared->weights_->precision;
  prepared->method_ = chosen.method(chosen.geometry.channels);
  return prepared;
}

void ConvAct::forward(const Tensors& inputs, const Tensor& output, Tensors& saved) const {
  if (weights_ == nullptr) {
    const Plan chosen = plan(inputs, Packing::every_call);
    ConvAct once = *this;
    once.weights_ = std::make_shared<Weights>(packed(chosen, inputs[kWeight]));
    once.method_ = chosen.method(chosen.geometry.channels);
    once.forward(inputs, output, saved);
    return save_operands(inputs, saved);
  }

  const AsRows y(output);
  Tiles tiles(0, method_->tile_count());
  ScratchVector<Index> chosen;
  if (inputs[kWanted].defined()) {
    chosen = tiles_near(*method_, AsRows(inputs[kWanted]), reach);
    // Scattered tiles cost more each, so beyond a half of them the whole map is no slower.
    if (2 * std::ssize(chosen) <= tiles.size()) {
      tiles = {{0, std::ssize(chosen)}, chosen.data()};
      parallel_ranges(output.count(), grain_for(1), [&](Index begin, Index end) {
        std::fill(y.data + begin, y.data + end, 0.0F);
      });
    }
  }

  const AsRows residual(inputs[kResidual]);
  const AsRows bias(inputs[kBias]);
  const bool bare =
      bias.data == nullptr && residual.data == nullptr && activation == Activation::identity;
  const auto finish = [&](Index /*band*/, Range pixels, Range channels) {
    if (bare) return;
    const Index c = channels.begin;
    const Rows block = y.from(pixels.begin, c);
    norm_kernels().finish(activation, block, bias.from(0, c).data, residual.from(pixels.begin, c),
                          pixels.size(), channels.size());
  };
  ForwardPass(*method_, std::ssize(weights_->parts), tiles)
      .run(Segments(parts_of(inputs)), weights_->parts, y, finish);
}

void ConvAct::backward(const Tensor& dy, const Tensors& saved, Gradients& gradients) const {
  require(activation == Activation::identity && !saved.empty(),
          "conv2d: an op that was fused or prepared for inference has no backward pass");
  const AsRows from(dy);
  const auto fetch = [&](Rows to, Range pixels, Range channels) {
    for (Index i = 0; i < pixels.size(); ++i) {
      std::copy_n(from[pixels.begin + i] + channels.begin, channels.size(), to[i]);
    }
  };
  backward_convolution(saved, fetch, gradients);
  gradients.add(kBias, dy);
  gradients.add(kResidual, dy);
}

}  // namespace shrike::conv
