#pragma once

// The ways to compute a convolution. Each works on a block of output tiles that fits in the cache;
// forward.cpp and backward.cpp cut the work into blocks and share them among the threads.

#include <algorithm>
#include <memory>

#include <shrike/ops/conv.h>
#include <shrike/ops/conv/lookahead.h>
#include <shrike/ops/conv/multiplier.h>
#include <shrike/ops/kernels/window.h>
#include <shrike/ops/packed.h>
#include <shrike/ops/segments.h>

namespace shrike::conv {

struct Geometry {
  Index batch;
  Size2 input;
  Size2 output;
  Index channels;
  Index filters;
  Index groups;
  Size2 kernel;
  Size2 stride;
  Size2 padding;
  Index coarseness = 1;  // the side of the square that a pixel of a coarse segment stands for
  Precision precision = Precision::f32;  // of the products

  Index taps() const { return kernel.h * kernel.w; }
  Index pixels() const { return batch * output.h * output.w; }
  bool is_pointwise() const { return kernel == 1 && stride == 1 && padding == 0; }
};

/// Weights in PyTorch's order: element (o, c, tap) is data[o * stride + c * taps + tap].
using Filters = Rows;

enum class Pass { forward, backward };

/// Weights as one method wants them for one pass. They do not depend on the size of the map.
using Packed = std::vector<PackedMatrices>;

inline Packed only(PackedMatrices matrices) {
  Packed packed;
  packed.push_back(std::move(matrices));
  return packed;
}

/// Tiles by their numbers: a range of them, or a range of the entries of a rising list.
struct Tiles : Range {
  Tiles(Range range, const Index* numbers = nullptr)  // NOLINT(google-explicit-constructor)
      : Range(range), list(numbers) {}
  Tiles(Index first, Index last) : Tiles(Range{first, last}) {}

  Index number(Index i) const { return list == nullptr ? i : list[i]; }
  /// How many from entry i on have successive numbers, up to `most`.
  Index successive(Index i, Index most) const;

  const Index* list;
};

/// Successive tiles within one row of tiles.
struct Run {
  Index image;
  Index top;  // in output pixels
  Index left;
  Index count;
  Index position;  // of its first tile within the block
};

/// Successive output pixels, and their place in a block's strip (see BackwardBlock).
struct Span {
  Range pixels;
  Index strip_pixel;
};

/// The output cut into square tiles, numbered row by row and image after image.
class Tiling {
 public:
  Tiling(const Geometry& geometry, Index tile_side)
      : g(geometry),
        side(tile_side),
        rows(ceil_div(g.output.h, side)),
        columns(ceil_div(g.output.w, side)) {}

  Index tile_count() const { return g.batch * rows * columns; }

  void for_each_run(Tiles block, FunctionRef<void(const Run&)> body) const;
  void for_each_span(Tiles block, FunctionRef<void(const Span&)> body) const;

  /// Where a run's first tile lies in the input or its gradient, and in the output.
  Window input_window(Rows pixels, const Run& run) const;
  Window output_window(Rows pixels, const Run& run) const;
  /// Adds to `lookahead` the pixels that a block is the first to touch, in an input or an output.
  void look_at_input(Lookahead& lookahead, const Segments& map, Tiles block) const;
  void look_at_output(Lookahead& lookahead, Rows map, Tiles block, Index channels) const;

  Taps taps() const { return {g.kernel.h, g.kernel.w, g.stride.w}; }

  Geometry g;
  Index side;
  Index rows;  // of tiles in one image
  Index columns;
};

struct ForwardBlock {
  Tiles tiles;    // successive, unless Method::gathers()
  Range filters;  // begins at a multiple of Method::granule()
  const Segments& x;
  const Packed& weights;
  Rows y;  // the whole map, from the first of those filters on
  float* scratch;
  Lookahead& lookahead;
  Multiplier& multiply;
};

struct BackwardBlock {
  Range tiles;
  const Segments& x;
  const Packed& weights;
  /// The output's gradient as a strip: an image one tile high, with the block's tiles side by side.
  Rows dy;
  /// Absent segments are skipped. Unless the method is pointwise, it always adds.
  const Segments& dx;
  /// Null, or Method::gradient_size() floats in the method's own layout.
  float* dweights;
  bool accumulate_dweights;
  float* scratch;
  Lookahead& lookahead;
  Multiplier& multiply;
};

class Method : public Tiling {
 public:
  using Tiling::Tiling;
  virtual ~Method() = default;

  /// Floats of scratch memory for a block of this many tiles.
  virtual Index scratch_size(Index tiles, Pass pass) const = 0;
  /// Floats of the weights as this method holds them, which is also the size of their gradient.
  virtual Index gradient_size() const = 0;
  /// Channels and filters can be shared out in multiples of this.
  virtual Index granule() const { return product_kernels().panel_width; }

  /// Whether a block's tiles may lie anywhere.
  virtual bool gathers() const { return false; }

  /// Lays the weights out for one pass. `x` says how the input's channels are cut.
  Packed pack(Filters weights, Pass pass, const Segments& x) const;
  virtual void forward(const ForwardBlock& block) const = 0;
#ifndef SHRIKE_INFERENCE_ONLY
  virtual void backward(const BackwardBlock& block) const = 0;
  /// Brings the sum of all blocks' `dweights` into PyTorch's order.
  virtual void unpack(float* dweights, Filters result) const = 0;
#endif

  /// Tiles in a block, when one thread has `tiles` to do.
  Index block_size(Index tiles, Pass pass) const;

 private:
  virtual Packed pack_floats(Filters weights, Pass pass, const Segments& x) const = 0;
};

std::unique_ptr<Method> pointwise_method(const Geometry& geometry);
std::unique_ptr<Method> direct_method(const Geometry& geometry);
std::unique_ptr<Method> winograd_method(const Geometry& geometry, Index tile_side);
std::unique_ptr<Method> narrow_method(const Geometry& geometry);

/// Inference packs its weights once. Training must do it in every step, which favours fewer.
enum class Packing { once, every_call };

/// How a convolution is computed: as `parts` independent ones of `geometry`, side by side in the
/// channels. Those are its groups, unless they are so narrow that one vector holds several.
/// Where bf16 is asked for, the geometry keeps it only if it pays.
struct Plan {
  enum Kind { pointwise, direct, winograd2, winograd4, winograd6, narrow };

  Plan(const Geometry& whole, ConvAlgorithm algorithm, Packing packing);
  /// The method for one part, or for that many of its input channels.
  std::unique_ptr<Method> method(Index channels) const;
  Index weights_per_filter() const { return geometry.channels / geometry.groups * geometry.taps(); }

  Geometry geometry;
  Index parts = 1;
  Kind kind = narrow;
};

}  // namespace shrike::conv
