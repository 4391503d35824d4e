// Depthwise convolution, and others whose groups fit inside one vector (kernels/narrow.h).

#include <shrike/ops/kernels/narrow.h>

#include <shrike/ops/conv/method.h>

namespace shrike::conv {
namespace {

class Narrow : public Method {
 public:
  explicit Narrow(const Geometry& geometry)
      : Method(geometry, 1), group_size_(g.channels / g.groups), lanes_(product_kernels().lanes) {}

  Index scratch_size(Index /*tiles*/, Pass /*pass*/) const override { return 0; }
  Index gradient_size() const override {
    return round_up(g.channels, lanes_) * g.taps() * group_size_;
  }
  Index granule() const override { return g.channels; }

  Packed pack_floats(Filters weights, Pass /*pass*/, const Segments& /*x*/) const override {
    PackedMatrices packed(1, gradient_size() / lanes_, lanes_);
    float* diagonals = packed.panel(0).data;
    std::fill_n(diagonals, gradient_size(), 0.0F);
    for_each_weight(weights, [&](float weight, Index place) { diagonals[place] = weight; });
    return only(std::move(packed));
  }

  void forward(const ForwardBlock& block) const override {
    for_each_run(block.tiles, [&](const Run& run) {
      SHRIKE_ACTIVE(kNarrowKernels)
          .forward(describe(block.x, block.weights, run),
                   block.y.from(block.tiles.begin + run.position));
    });
  }

  void backward(const BackwardBlock& block) const override {
    std::vector<float> unwanted(block.dweights == nullptr ? gradient_size() : 0);
    float* dweights = block.dweights == nullptr ? unwanted.data() : block.dweights;
    if (!block.accumulate_dweights) std::fill_n(dweights, gradient_size(), 0.0F);
    for_each_run(block.tiles, [&](const Run& run) {
      SHRIKE_ACTIVE(kNarrowKernels)
          .backward(describe(block.x, block.weights, run), block.dy.from(run.position),
                    input_window(block.dx[0].pixels, run).pixels, dweights);
    });
  }

  void unpack(float* dweights, Filters result) const override {
    for_each_weight(result, [&](float& weight, Index place) { weight = dweights[place]; });
  }

 private:
  NarrowRun describe(const Segments& x, const Packed& weights, const Run& run) const {
    return {input_window(x[0].pixels, run), taps(), run.count, g.channels, group_size_,
            weights[0].panel(0).data};
  }

  // Calls body(weight, its place among the diagonals).
  template <class Body>
  void for_each_weight(Filters weights, const Body& body) const {
    for (Index c = 0; c < g.channels; ++c) {
      for (Index tap = 0; tap < g.taps(); ++tap) {
        for (Index j = 0; j < group_size_; ++j) {
          body(weights[c ^ j][c % group_size_ * g.taps() + tap],
               ((c / lanes_ * g.taps() + tap) * group_size_ + j) * lanes_ + c % lanes_);
        }
      }
    }
  }

  Index group_size_;
  Index lanes_;
};

}  // namespace

std::unique_ptr<Method> narrow_method(const Geometry& geometry) {
  return std::make_unique<Narrow>(geometry);
}

}  // namespace shrike::conv
