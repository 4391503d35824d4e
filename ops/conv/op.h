#pragma once

// The convolution as an op. The other files here do the arithmetic; this joins it to what follows.

#include <span>

#include <shrike/core/op.h>
#include <shrike/ops/conv/passes.h>

namespace shrike::conv {

/// The inputs of the ops. Only training has a norm, and only inference a map of wanted pixels.
/// The parts of x follow from kFirstPart on; those smaller than the others count as upsampled.
enum Input { kWeight, kNormWeight, kWanted = kNormWeight, kBias, kResidual, kFirstPart };

inline std::span<const Tensor> parts_of(const Tensors& inputs) {
  return std::span(inputs).subspan(kFirstPart);
}

class Convolution : public Op {
 public:
  Convolution(const ConvOptions& options, Activation kind) : activation(kind), options_(options) {}

  Shape output_shape(const Tensors& inputs) const override;
  double flops(const Tensors& inputs) const override;

  Geometry geometry(const Tensors& inputs) const;

  Activation activation;

 protected:
  Plan plan(const Tensors& inputs, Packing packing) const {
    return {geometry(inputs), options_.algorithm, packing};
  }
  /// Saves what backward_convolution needs: the weight and x, in their places among the inputs.
  static void save_operands(const Tensors& inputs, Tensors& saved);
  void backward_convolution(const Tensors& inputs, FetchGradient fetch, Gradients& gradients) const;

  ConvOptions options_;
  Precision precision_ = current_precision();
};

/// y = activation(conv(x) + bias) + residual. Only the plain convolution has a backward pass:
/// an activation's gradient needs the value before it, which this op never stores.
class ConvAct : public Convolution {
 public:
  using Convolution::Convolution;

  std::string name() const override { return "conv2d"; }
  Attributes attributes() const override;
  std::shared_ptr<const Op> prepare(Tensors& inputs, SharedWork& shared) const override;
  void forward(const Tensors& inputs, const Tensor& output, Tensors& saved) const override;
  void backward(const Tensor& dy, const Tensors& saved, Gradients& gradients) const override;

  /// With a kWanted input, only pixels this near to a wanted one are right; the rest may be zero.
  Index reach = 0;

 private:
  /// What depends on the weights alone, and so serves maps of any size.
  struct Weights {
    Plan::Kind kind;
    Precision precision;
    std::vector<Packed> parts;
  };

  static Weights packed(const Plan& plan, const Tensor& weight) {
    return {plan.kind, plan.geometry.precision, pack_forward(plan, weight)};
  }

  std::shared_ptr<const Weights> weights_;  // null until prepared
  std::shared_ptr<const Method> method_;    // for the shapes it was last prepared for
};

}  // namespace shrike::conv
