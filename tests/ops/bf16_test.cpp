#include <cmath>
#include <span>

#include <shrike/core/parallel.h>
#include <shrike/tests/ops/plain_loops.h>
#include <shrike/tests/support/support.h>

namespace shrike::test {
namespace {

// The nearest numbers with 8 significant bits.
Tensor rounded_to_bf16(const Tensor& x) {
  const Tensor result = x.detach().clone();
  for (float& value : std::span(result.data(), result.count())) {
    int exponent = 0;
    const float fraction = std::frexp(value, &exponent);
    value = std::ldexp(std::round(256 * fraction) / 256, exponent);
  }
  return result;
}

// The worst error of the three passes, on every instruction set.
double bf16_error(const Tensors& parts, const Tensor& weight, const ConvOptions& options,
                  bool against_rounded, Rng& rng) {
  const Tensor dy = random_map(conv2d(cat(parts), weight, {}, options).shape(), rng);
  const auto given = [&](const Tensor& x) { return against_rounded ? rounded_to_bf16(x) : x; };
  const PlainConv expected = plain_conv(given(cat(parts)), given(weight), options, given(dy));
  double worst = 0;
  for_each_isa([&] {
    const ThreadCount threads(static_cast<int>(rng.integer(1, 4)));
    Tensors leaves;
    for (const Tensor& part : parts) leaves.push_back(part.detach().set_requires_grad());
    const Tensor w = weight.detach().set_requires_grad();
    const Tensor y = [&] {
      const UsePrecision use(Precision::bf16);
      return conv2d(cat(leaves), w, {}, options);
    }();
    y.backward(dy);
    for (Tensor& leaf : leaves) leaf = leaf.grad();
    worst =
        std::max({worst, relative_error(y, expected.y), relative_error(cat(leaves), expected.dx),
                  relative_error(w.grad(), expected.dweight)});
  });
  return worst;
}

TEST_CASE("a direct convolution in bf16 is the exact one of the rounded numbers") {
  Rng rng(1);
  for (int trial = 0; trial < 30; ++trial) {
    const Index kernel = rng.integer(1, 3);
    const ConvOptions options = {kernel == 1 ? 1 : rng.integer(1, 2), kernel / 2, rng.integer(1, 2),
                                 ConvAlgorithm::direct};
    const Index depth = rng.integer(1, 70);
    const Tensor x = random_map(
        {rng.integer(1, 2), rng.integer(2, 9), rng.integer(2, 9), depth * options.groups}, rng);
    const Tensor weight =
        random_normal({rng.integer(1, 70) * options.groups, depth, kernel, kernel}, rng);
    INFO(text(x.shape(), " * ", weight.shape()));
    CHECK(bf16_error({x}, weight, options, true, rng) < 1e-5);
  }
  const Tensor deep = random_map({1, 5, 3, 601}, rng);
  CHECK(bf16_error({deep}, random_normal({150, 601, 1, 1}, rng), {}, true, rng) < 1e-5);
}

TEST_CASE("bf16 multiplies the parts of a cat, and leaves those of odd width to f32") {
  Rng rng(2);
  const auto map = [&](Index channels) { return random_map({2, 19, 17, channels}, rng); };
  const Tensor weight = random_normal({21, 46, 1, 1}, rng);
  CHECK(bf16_error({map(6), map(34), map(6)}, weight, {}, true, rng) < 1e-5);
  CHECK(bf16_error({map(5), map(35), map(6)}, weight, {}, false, rng) < 1e-5);
}

TEST_CASE("Winograd takes bf16 only for tiles that keep its error near one rounding's") {
  Rng rng(3);
  const Tensor x = random_map({2, 13, 10, 37}, rng);
  const Tensor weight = random_normal({35, 37, 3, 3}, rng);
  for (const Index stride : {1, 2}) {
    const double error =
        bf16_error({x}, weight, {stride, 1, 1, ConvAlgorithm::winograd2}, false, rng);
    CHECK(error > 1e-3);
    CHECK(error < 4.0 / 256);
    CHECK(bf16_error({x}, weight, {stride, 1, 1, ConvAlgorithm::winograd4}, false, rng) < 5e-5);
  }
}

TEST_CASE("the fused convolution in bf16 stays near f32") {
  Rng rng(4);
  for_each_isa([&] {
    for (const Index filters : {7, 22, 64}) {
      const Shape coarse = {2, 6, 8, 10};
      const Tensors inputs = {random_map(coarse, rng), random_map({2, 12, 16, 20}, rng),
                              random_normal({filters, 30, 1, 1}, rng),
                              random_normal({filters}, rng), random_normal({filters}, rng)};
      const Tensor dy = random_normal({2, 12, 16, filters}, rng);
      const auto results = [&](Precision precision) {
        const UsePrecision use(precision);
        Tensors in;
        for (const Tensor& input : inputs) in.push_back(input.detach().set_requires_grad());
        const BatchNormState norm = {in[3], in[4], Tensor::zeros({filters}),
                                     Tensor::zeros({filters})};
        const Tensor y = conv_norm_act(cat({upsample(in[0], 2), in[1]}), in[2], {}, norm, true,
                                       Activation::silu);
        cat({y.slice(3, 0, 3), y.slice(3, 3, filters)}).backward(dy);  // two odd segments
        Tensors all = {y, norm.running_var};
        for (const Tensor& input : in) all.push_back(input.grad());
        return all;
      };
      const Tensors exact = results(Precision::f32);
      const Tensors rounded = results(Precision::bf16);
      for (std::size_t i = 0; i < exact.size(); ++i) {
        CHECK(relative_error(rounded[i], exact[i]) > 0);
        CHECK(relative_error(rounded[i], exact[i]) < 4.0 / 256);
      }
    }
  });
  CHECK(current_precision() == Precision::f32);
}

}  // namespace
}  // namespace shrike::test
