#include <shrike/ops/conv/passes.h>

namespace shrike::conv {

std::vector<Packed> pack_forward(const Plan& plan, const Tensor& weight) {
  const Tensor dense = weight.contiguous();
  const Filters filters{dense.data(), plan.weights_per_filter()};
  const std::unique_ptr<Method> method = plan.method(plan.geometry.channels);
  std::vector<Packed> packed(plan.parts);
  parallel_for(plan.parts, [&](Index part) {
    packed[part] = method->pack(filters.from(part * plan.geometry.filters), Pass::forward, {});
  });
  return packed;
}

// Threads share out the tiles. On a map too small to give each a full block they share out the
// filters instead: then each repeats the work on the input, but reads only its own weights.
ForwardPass::ForwardPass(const Method& method, Index parts, Tiles tiles)
    : method_(method), tiles_(tiles) {
  constexpr Index kBandsPerThread = 4;  // lets a fast core take over work from a slow one
  const Index threads = ceil_div(thread_count(), parts);
  if (threads == 1 || tiles.size() == 0) return;
  const Index blocks = ceil_div(tiles.size(), method.block_size(tiles.size(), Pass::forward));
  if (blocks >= threads) {
    bands_ = threads * std::min(blocks / threads, kBandsPerThread);
  } else {
    slices_ = std::min(threads / blocks, ceil_div(method.g.filters, method.granule()));
    bands_ = threads / slices_;
  }
}

void ForwardPass::run(const Segments& x, const std::vector<Packed>& weights, Rows y,
                      Finish finish) const {
  const Method& method = method_;
  const Geometry& g = method.g;
  parallel_for(std::ssize(weights) * slices_ * bands_, [&](Index task) {
    const Index band = task % bands_;
    const Index part = task / bands_ / slices_;
    const Segments input = x.slice({part * g.channels, (part + 1) * g.channels});
    const Range filters = slice_of(g.filters, method.granule(), slices_, task / bands_ % slices_);
    const Range channels = {part * g.filters + filters.begin, part * g.filters + filters.end};
    const Rows output = y.from(0, channels.begin);

    const Tiles tiles(share_of(tiles_.size(), bands_, band), tiles_.list);
    const Index block_size = method.block_size(tiles.size(), Pass::forward);
    const Scratch scratch(method.scratch_size(block_size, Pass::forward));
    Multiplier multiplier(g.precision);
    const auto block_from = [&](Index i) -> Tiles {
      if (method.gathers() || i == tiles.end)
        return {{i, std::min(i + block_size, tiles.end)}, tiles.list};
      return {tiles.number(i), tiles.number(i) + tiles.successive(i, block_size)};
    };
    for (Index first = tiles.begin; first < tiles.end;) {
      const Tiles block = block_from(first);
      first += block.size();
      Lookahead lookahead;
      method.look_at_output(lookahead, output, block, filters.size());
      method.look_at_input(lookahead, input, block_from(first));
      method.forward(
          {block, filters, input, weights[part], output, scratch.data(), lookahead, multiplier});
      method.for_each_span(block, [&](const Span& span) { finish(band, span.pixels, channels); });
    }
  });
}

ScratchVector<Index> tiles_near(const Tiling& tiling, Rows wanted, Index reach) {
  const Geometry& g = tiling.g;
  const auto tiles_around = [&](Index position, Index size) {
    return Range{std::max<Index>(position - reach, 0) / tiling.side,
                 std::min(position + reach, size - 1) / tiling.side + 1};
  };
  ScratchVector<Index> tiles(tiling.tile_count());  // first a mark for each, then the list
  for (Index pixel = 0; pixel < g.pixels(); ++pixel) {
    if (!(*wanted[pixel] > 0)) continue;
    const Index line = pixel / g.output.w;
    const Range rows = tiles_around(line % g.output.h, g.output.h);
    const Range columns = tiles_around(pixel % g.output.w, g.output.w);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index first = (line / g.output.h * tiling.rows + row) * tiling.columns;
      std::fill_n(tiles.begin() + first + columns.begin, columns.size(), 1);
    }
  }
  Index count = 0;
  for (Index tile = 0; tile < tiling.tile_count(); ++tile) {
    if (tiles[tile] != 0) tiles[count++] = tile;
  }
  tiles.resize(count);
  return tiles;
}

}  // namespace shrike::conv
