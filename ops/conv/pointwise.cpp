// A 1x1 convolution is a matrix product of the pixels, read where they lie:
//
//     y = x W^T,    dx = dy W,    dW^T = x^T dy.
//
// An input in several segments is a sum of such products, so a concatenation is never copied.
// Nor is an upsampled segment: it is multiplied while still coarse, at a fraction of the cost, and
// the product is enlarged instead. A tile is then the square under one coarse pixel.

#include <shrike/core/kernels/sums.h>
#include <shrike/ops/conv/method.h>

namespace shrike::conv {
namespace {

class Pointwise : public Method {
 public:
  explicit Pointwise(const Geometry& geometry) : Method(geometry, geometry.coarseness) {}

  Index scratch_size(Index tiles, Pass /*pass*/) const override {
    return side == 1 ? 0 : tiles * padded_stride(g.filters);
  }
  Index gradient_size() const override { return g.channels * padded_stride(g.filters); }

  Packed pack_floats(Filters weights, Pass pass, const Segments& x) const override {
    if (pass == Pass::forward) return only(PackedMatrices(channels_by_filters(weights)));
    Packed packed;
    for (const Segments::Segment& part : x) {
      packed.emplace_back(ScatteredMatrix{weights.data + part.first,
                                          offsets(g.filters, weights.stride),
                                          offsets(part.channels, 1)});
    }
    return packed;
  }

  void forward(const ForwardBlock& block) const override {
    const Index filters = block.filters.size();
    const auto multiply = [&](bool coarse, Range pixels, Rows y, bool accumulate) {
      for (const Segments::Segment& part : block.x) {
        if (part.coarse != coarse) continue;
        block.multiply.by_weights({pixels.size(),
                                   filters,
                                   part.channels,
                                   as_factor(part.pixels.from(pixels.begin)),
                                   block.weights[0].panels(0, part.first, block.filters.begin),
                                   y,
                                   std::exchange(accumulate, true),
                                   {},
                                   block.lookahead.share(1)});
      }
    };
    const Rows small{block.scratch, padded_stride(filters)};
    if (side > 1) multiply(true, block.tiles, small, false);
    for_each_span(block.tiles, [&](const Span& span) {
      const Rows y = block.y.from(span.pixels.begin);
      if (side > 1) {
        const Rows from = small.from(span.strip_pixel / side % block.tiles.size());
        for (Index i = 0; i < span.pixels.size(); ++i) std::copy_n(from[i / side], filters, y[i]);
      }
      multiply(false, span.pixels, y, side > 1);
    });
  }

  void backward(const BackwardBlock& block) const override {
    bool accumulate = block.accumulate_dweights;
    for_each_span(block.tiles, [&](const Span& span) {
      gradients(block, false, span.pixels, block.dy.from(span.strip_pixel),
                std::exchange(accumulate, true));
    });
    if (side == 1) return;
    const Index count = block.tiles.size();
    const Rows small{block.scratch, padded_stride(g.filters)};  // dy, summed over each tile
    std::fill_n(small.data, count * small.stride, 0.0F);
    for (Index i = 0; i < side * side; ++i) {
      const Rows corners{block.dy[i / side * side * count + i % side], side * block.dy.stride};
      SHRIKE_ACTIVE(kSumKernels).add(small, corners, count, g.filters);
    }
    gradients(block, true, block.tiles, small, block.accumulate_dweights);
  }

  void unpack(float* dweights, Filters result) const override {
    channels_by_filters(result).scatter({dweights, padded_stride(g.filters)});
  }

 private:
  // Both gradients for some pixels of the coarse segments, or of the others.
  void gradients(const BackwardBlock& block, bool coarse, Range pixels, Rows dy,
                 bool accumulate_dweights) const {
    const Rows dweights{block.dweights, padded_stride(g.filters)};
    Index index = -1;
    for (const Segments::Segment& part : block.x) {
      const Segments::Segment& dx = block.dx[++index];
      if (part.coarse != coarse) continue;
      if (dweights.data != nullptr) {
        block.multiply.over_rows({part.channels,
                                  g.filters,
                                  pixels.size(),
                                  transposed(part.pixels.from(pixels.begin)),
                                  as_panels(dy),
                                  dweights.from(part.first),
                                  accumulate_dweights,
                                  {},
                                  block.lookahead.share(1)});
      }
      if (dx.pixels.data != nullptr) {
        block.multiply.by_weights({pixels.size(), part.channels, g.filters, as_factor(dy),
                                   block.weights[index].panels(), dx.pixels.from(pixels.begin),
                                   dx.accumulate});
      }
    }
  }

  ScatteredMatrix channels_by_filters(Filters weights) const {
    return {weights.data, offsets(g.channels, 1), offsets(g.filters, weights.stride)};
  }
};

}  // namespace

std::unique_ptr<Method> pointwise_method(const Geometry& geometry) {
  return std::make_unique<Pointwise>(geometry);
}

}  // namespace shrike::conv
