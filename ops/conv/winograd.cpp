// A 3x3 convolution with Winograd's algorithm (kernels/winograd_matrices.h). Input tiles and
// filters are transformed to V and U. At each point the sum over channels is a matrix product,
//
//     M = V U,    dV = dM U^T,    dU = V^T dM,
//
// and the output tiles are a transform of M. Each transform's gradient is its transpose, so the
// backward pass saves as much as the forward one, and both gradients share one dM.

#include <shrike/ops/kernels/winograd.h>

#include <shrike/ops/conv/method.h>

namespace shrike::conv {
namespace {

constexpr Index kTaps = 3;           // along each axis
constexpr Index kFiltersAtOnce = 8;  // rows of U whose 3x3 form is held in L1

class Winograd : public Method {
 public:
  Winograd(const Geometry& geometry, Index tile_side)
      : Method(geometry, tile_side),
        scheme_(SHRIKE_ACTIVE(kWinogradKernels).schemes[g.stride.h - 1][side / 2 - 1]) {}

  Index scratch_size(Index tiles, Pass pass) const override {
    if (pass == Pass::forward) return (scheme_.points + 1) * widest_stride(tiles);
    return size_of_points(tiles, g.channels) + size_of_points(tiles, g.filters);
  }
  Index gradient_size() const override {
    return scheme_.filter_points * points_at(nullptr, g.channels, g.filters).stride;
  }

  bool gathers() const override { return true; }

  Packed pack_floats(Filters weights, Pass pass, const Segments& /*x*/) const override {
    std::vector<Index> depth = offsets(g.channels, g.taps());
    std::vector<Index> across = offsets(g.filters, weights.stride);
    if (pass == Pass::backward) std::swap(depth, across);
    const ScatteredMatrix image{weights.data, as_image(depth), across};
    const Index count = std::ssize(depth);
    PackedMatrices u(scheme_.filter_points, count, std::ssize(across));
    const Index width = u.panel_width();
    parallel_for(u.panel_count(), [&](Index panel) {
      const Scratch pixels(count * g.taps() * width);
      image.gather(panel * width, width, pixels.data());
      scheme_.filter.to_points({u.panel(panel), u.matrix_stride()},
                               {{pixels.data(), width}, kTaps, kTaps * count}, count, width);
    });
    return only(std::move(u));
  }

  void forward(const ForwardBlock& block) const override {
    const Index count = block.tiles.size();
    const Index filters = block.filters.size();
    const PackedMatrices& u = block.weights[0];
    // Each point's M takes the place of the V before it, which is spent and still in the cache.
    const Points m = {{block.scratch, padded_stride(filters)}, widest_stride(count)};
    const Points v = {{m[1].data, padded_stride(g.channels)}, m.stride};
    transform_input(scheme_.input.to_points, v, block.x[0].pixels, block.tiles);
    for_each_point([&](Index p, Index f, bool is_first) {
      const Upcoming next_u = u.memory_of(after(f), block.filters.begin, block.filters.end);
      block.multiply.by_weights({count, whole_vectors(filters), g.channels, as_factor(v[p]),
                                 u.panels(f, 0, block.filters.begin), m[p], false,
                                 is_first ? next_u : Upcoming{},
                                 block.lookahead.share(scheme_.points - p)});
    });
    for_each_run(block.tiles, [&](const Run& run) {
      scheme_.output.from_points(m.from(run.position), output_window(block.y, run), run.count,
                                 filters);
    });
  }

  void backward(const BackwardBlock& block) const override {
    const Index count = block.tiles.size();
    const Points v = points_at(block.scratch, count, g.channels);  // dV takes its place
    const Points dm = points_at(v[scheme_.points].data, count, g.filters);
    const Rows dx = block.dx[0].pixels;
    scheme_.output.to_points(dm, {block.dy, side, side * count}, count, g.filters);
    if (block.dweights != nullptr) {
      transform_input(scheme_.input.to_points, v, block.x[0].pixels, block.tiles);
    }
    const Points du = points_at(block.dweights, g.channels, g.filters);
    for_each_point([&](Index p, Index f, bool is_first) {
      if (block.dweights != nullptr) {
        const Upcoming next_u = dx.data != nullptr && is_first
                                    ? block.weights[0].memory_of(f, 0, g.channels)
                                    : Upcoming{};
        block.multiply.over_rows({g.channels, whole_vectors(g.filters), count, transposed(v[p]),
                                  as_panels(dm[p]), du[f], block.accumulate_dweights || !is_first,
                                  next_u, block.lookahead.share(2 * (scheme_.points - p))});
      }
      if (dx.data != nullptr) {
        const Upcoming next_du = block.dweights != nullptr && is_first
                                     ? Upcoming{du[after(f)].data, du.stride}
                                     : Upcoming{};
        block.multiply.by_weights({count, whole_vectors(g.channels), g.filters, as_factor(dm[p]),
                                   block.weights[0].panels(f), v[p], false, next_du,
                                   block.lookahead.share(2 * (scheme_.points - p) - 1)});
      }
    });
    if (dx.data != nullptr) transform_input(scheme_.input.from_points, v, dx, block.tiles);
  }

  void unpack(float* dweights, Filters result) const override {
    const Points du = points_at(dweights, g.channels, g.filters);
    const std::vector<Index> across = offsets(g.filters, result.stride);
    parallel_for(ceil_div(g.channels, kFiltersAtOnce), [&](Index chunk) {
      const Index first = chunk * kFiltersAtOnce;
      const Index count = std::min(kFiltersAtOnce, g.channels - first);
      const Scratch memory(count * g.taps() * du.first.stride);
      const Rows pixels{memory.data(), du.first.stride};
      scheme_.filter.from_points(du.from(first), {pixels, kTaps, kTaps * count}, count, g.filters);
      ScatteredMatrix{result.data + first * g.taps(), as_image(offsets(count, g.taps())), across}
          .scatter(pixels);
    });
  }

 private:
  // Calls body(point, its filter, whether it is the first point with that filter), in order.
  template <class Body>
  void for_each_point(const Body& body) const {
    const std::uint8_t* first = scheme_.first_point;
    for (Index f = 0; f < scheme_.filter_points; ++f) {
      for (Index p = first[f]; p < first[f + 1]; ++p) body(p, f, p == first[f]);
    }
  }

  Index after(Index filter) const { return (filter + 1) % scheme_.filter_points; }

  static Index whole_vectors(Index width) { return round_up(width, product_kernels().lanes); }

  // An odd number of cache lines apart, so that one tile's points fall into different sets.
  static Points points_at(float* memory, Index tiles, Index width) {
    const Index stride = padded_stride(width);
    return {{memory, stride}, round_up(tiles * stride, 32) + 16};
  }

  Index widest_stride(Index tiles) const {
    return points_at(nullptr, tiles, std::max(g.channels, g.filters)).stride;
  }

  Index size_of_points(Index tiles, Index width) const {
    return scheme_.points * points_at(nullptr, tiles, width).stride;
  }

  // The 3x3 filters that start at these offsets, side by side as an image three pixels high.
  static std::vector<Index> as_image(const std::vector<Index>& filters) {
    return nested(offsets(kTaps, kTaps), nested(filters, offsets(kTaps, 1)));
  }

  void transform_input(TileTransform::Function transform, Points v, Rows map, Tiles tiles) const {
    for_each_run(tiles, [&](const Run& run) {
      transform(v.from(run.position), input_window(map, run), run.count, g.channels);
    });
  }

  const WinogradScheme& scheme_;
};

}  // namespace

std::unique_ptr<Method> winograd_method(const Geometry& geometry, Index tile_side) {
  return std::make_unique<Winograd>(geometry, tile_side);
}

}  // namespace shrike::conv
