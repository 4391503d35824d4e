// Choosing a method from the shapes alone, so that results never depend on timing or threads.

#include <bit>
#include <cmath>

#include <shrike/core/error.h>
#include <shrike/ops/conv/method.h>

namespace shrike::conv {
namespace {

// Rough cycles for one vector's worth of work.
constexpr double kProductCycles = 0.55;
constexpr double kCopyCycles = 1.5;       // gathering a patch
constexpr double kRoundCycles = 1;        // to bf16
constexpr double kTransformCycles = 3.5;  // for each point of a tile
constexpr double kReadWeightCycles = 16;  // from main memory
constexpr double kMakeWeightCycles = 10;  // a training step also packs them and unpacks a gradient

// The transforms of larger tiles magnify rounding errors tenfold and more, which bf16 cannot spare.
constexpr Index kLargestBf16Tile = 2;

bool suits_narrow(const Geometry& g) {
  const Index size = g.channels / g.groups;
  const Index lanes = product_kernels().lanes;
  return g.channels == g.filters && std::has_single_bit(static_cast<std::uint64_t>(size)) &&
         size <= (g.groups > 1 ? lanes : lanes / 2) && !(g.groups == 1 && g.is_pointwise());
}

bool suits_winograd(const Geometry& g, Index tile_side) {
  return g.kernel == 3 && (g.stride == 1 || (g.stride == 2 && tile_side <= 4));
}

double cycles(const Geometry& g, Index tile_side, Packing packing) {
  const auto squared = [](Index x) { return static_cast<double>(x * x); };
  const auto lanes = static_cast<double>(product_kernels().lanes);
  const auto channels = static_cast<double>(g.channels);
  const double filter_vectors = std::ceil(static_cast<double>(g.filters) / lanes);
  const double points = squared(g.stride.h * (tile_side - 1) + 3);
  const auto tiles = static_cast<double>(Tiling(g, tile_side).tile_count());
  double product = channels * filter_vectors * kProductCycles;
  double moving = tile_side == 1
                      ? kCopyCycles * channels / lanes
                      : kTransformCycles * (std::ceil(channels / lanes) + filter_vectors);
  double weight = packing == Packing::once ? kReadWeightCycles : kMakeWeightCycles;
  if (g.precision == Precision::bf16) {
    product /= 2;
    moving += kRoundCycles * std::ceil(channels / lanes);
    weight = packing == Packing::once ? weight / 2 : weight + kRoundCycles;
  }
  return tiles * points * (product + moving) +
         squared(tile_side + 2) * channels * filter_vectors * weight;
}

Geometry for_tiles_of(Index side, Geometry g) {
  if (side > kLargestBf16Tile) g.precision = Precision::f32;
  return g;
}

// The side of the tiles, which is 1 for the direct method.
Index cheapest(const Geometry& g, Packing packing) {
  const auto cost = [&](Index side) { return cycles(for_tiles_of(side, g), side, packing); };
  Index best = 1;
  for (const Index side : {2, 4, 6}) {
    if (suits_winograd(g, side) && cost(side) < cost(best)) best = side;
  }
  return best;
}

Index tile_side_of(ConvAlgorithm algorithm) {
  return std::max(1, 2 * (static_cast<int>(algorithm) - static_cast<int>(ConvAlgorithm::direct)));
}

}  // namespace

Plan::Plan(const Geometry& whole, ConvAlgorithm algorithm, Packing packing) : geometry(whole) {
  const bool automatic = algorithm == ConvAlgorithm::automatic;
  if (automatic && suits_narrow(whole)) {
    geometry.precision = Precision::f32;
    return;
  }
  parts = whole.groups;
  geometry.channels /= parts;
  geometry.filters /= parts;
  geometry.groups = 1;
  const Index side = automatic ? cheapest(geometry, packing) : tile_side_of(algorithm);
  require(side == 1 || suits_winograd(whole, side),
          "conv2d: Winograd needs a 3x3 kernel at stride 1, or at stride 2 for tiles up to 4x4");
  geometry = for_tiles_of(side, geometry);
  kind = whole.is_pointwise() ? pointwise : Kind(direct + side / 2);
}

std::unique_ptr<Method> Plan::method(Index channels) const {
  Geometry g = geometry;
  g.channels = channels;
  switch (kind) {
    case pointwise:
      return pointwise_method(g);
    case direct:
      return direct_method(g);
    case winograd2:
      return winograd_method(g, 2);
    case winograd4:
      return winograd_method(g, 4);
    case winograd6:
      return winograd_method(g, 6);
    case narrow:
      break;
  }
  return narrow_method(g);
}

}  // namespace shrike::conv
