// Any convolution is a matrix product once each output pixel's patch is laid out as a row of P:
//
//     y = P W^T,    dP = dy W,    dW^T = P^T dy,
//
// and dx adds the rows of dP back where the patches came from. A strided layer thus does no
// arithmetic on the zeros that a dilated gradient would hold.

#include <shrike/ops/conv/method.h>
#include <shrike/ops/kernels/patches.h>

namespace shrike::conv {
namespace {

class Direct : public Method {
 public:
  explicit Direct(const Geometry& geometry) : Method(geometry, 1), depth_(g.taps() * g.channels) {}

  Index scratch_size(Index tiles, Pass /*pass*/) const override {
    return tiles * padded_stride(depth_);
  }
  Index gradient_size() const override { return depth_ * padded_stride(g.filters); }

  Packed pack_floats(Filters weights, Pass pass, const Segments& /*x*/) const override {
    ScatteredMatrix matrix = patch_by_filters(weights);
    if (pass == Pass::backward) std::swap(matrix.rows, matrix.columns);
    return only(PackedMatrices(matrix));
  }

  void forward(const ForwardBlock& block) const override {
    const Rows patches{block.scratch, padded_stride(depth_)};
    move_patches(kernels().gather, patches, block.x[0].pixels, block.tiles);
    block.multiply.by_weights({block.tiles.size(),
                               block.filters.size(),
                               depth_,
                               as_factor(patches),
                               block.weights[0].panels(0, 0, block.filters.begin),
                               block.y.from(block.tiles.begin),
                               false,
                               {},
                               block.lookahead.share(1)});
  }

  void backward(const BackwardBlock& block) const override {
    const Rows patches{block.scratch, padded_stride(depth_)};
    const Index count = block.tiles.size();
    if (block.dweights != nullptr) {
      move_patches(kernels().gather, patches, block.x[0].pixels, block.tiles);
      block.multiply.over_rows({depth_,
                                g.filters,
                                count,
                                transposed(patches),
                                as_panels(block.dy),
                                {block.dweights, padded_stride(g.filters)},
                                block.accumulate_dweights,
                                {},
                                block.lookahead.share(2)});
    }
    if (block.dx[0].pixels.data != nullptr) {
      block.multiply.by_weights({count,
                                 depth_,
                                 g.filters,
                                 as_factor(block.dy),
                                 block.weights[0].panels(),
                                 patches,
                                 false,
                                 {},
                                 block.lookahead.share(1)});
      move_patches(kernels().scatter_add, patches, block.dx[0].pixels, block.tiles);
    }
  }

  void unpack(float* dweights, Filters result) const override {
    patch_by_filters(result).scatter({dweights, padded_stride(g.filters)});
  }

 private:
  static const PatchKernels& kernels() { return SHRIKE_ACTIVE(kPatchKernels); }

  ScatteredMatrix patch_by_filters(Filters weights) const {
    return {weights.data, nested(offsets(g.taps(), 1), offsets(g.channels, g.taps())),
            offsets(g.filters, weights.stride)};
  }

  void move_patches(decltype(PatchKernels::gather) move, Rows patches, Rows map,
                    Range tiles) const {
    for_each_run(tiles, [&](const Run& run) {
      move(patches.from(run.position), input_window(map, run), taps(), run.count, g.channels);
    });
  }

  Index depth_;
};

}  // namespace

std::unique_ptr<Method> direct_method(const Geometry& geometry) {
  return std::make_unique<Direct>(geometry);
}

}  // namespace shrike::conv
