// Both gradients come from one walk over the output's tiles, so dy is fetched once.
//
// Work is cut two ways. Slices of the input channels are independent convolutions, but each
// fetches all of dy. Bands of tile rows fetch only their own, but each needs its own copy of the
// weights' gradient; the copies are added in order, so the result does not depend on timing.

#include <shrike/core/kernels/sums.h>
#include <shrike/ops/conv/passes.h>

namespace shrike::conv {

namespace {

// Rows of tiles shared among `workers`. Neighbouring bands add to the same rows of dx unless they
// meet between images, so then each worker gets two: all do the first, and then all the second.
class Bands {
 public:
  Bands(const Tiling& tiling, Index most_workers)
      : tiling_(tiling),
        step_(tiling.side * tiling.g.stride.h),
        reach_((tiling.side - 1) * tiling.g.stride.h + tiling.g.kernel.h),
        rows_(tiling.g.batch * tiling.rows),
        workers_(std::clamp<Index>(rows_, 1, most_workers)) {
    if (reach_ <= step_ || tiling.g.batch % workers_ == 0) return;
    const Index thinnest = ceil_div(reach_ - step_, step_);
    workers_ = std::clamp<Index>(rows_ / (2 * thinnest), 1, workers_);
    if (workers_ > 1) rounds_ = 2;
  }

  Index workers() const { return workers_; }
  Index rounds() const { return rounds_; }

  Range tiles(Index band) const {
    return {first_row(band) * tiling_.columns, first_row(band + 1) * tiling_.columns};
  }

  /// The rows of dx, counted through the batch, that a band is the first to reach.
  Range own_input_rows(Index band) const { return {border(band), border(band + 1)}; }

  /// The end of the rows of dx that the tiles up to this one reach.
  Index input_rows_through(Index tile) const { return input_row(tile / tiling_.columns, reach_); }

 private:
  Index first_row(Index band) const { return share_of(rows_, workers_ * rounds_, band).begin; }

  Index input_row(Index tile_row, Index offset) const {
    const Geometry& g = tiling_.g;
    const Index y = tile_row % tiling_.rows * step_ - g.padding.h + offset;
    return tile_row / tiling_.rows * g.input.h + std::clamp<Index>(y, 0, g.input.h);
  }

  Index border(Index band) const {
    if (band % rounds_ == 1) return input_row(first_row(band) - 1, reach_);
    return band == 0 ? 0 : input_row(first_row(band), 0);
  }

  const Tiling& tiling_;
  Index step_;   // input rows from one row of tiles to the next
  Index reach_;  // input rows that a tile covers
  Index rows_;
  Index workers_;
  Index rounds_ = 1;
};

// One slice of one group.
struct Piece {
  std::unique_ptr<Method> method;
  Segments x;
  Segments dx;
  Range filters;
  Index weight_offset = 0;
  Packed weights;
  Scratch dweights;  // a copy for each worker
};

Index slice_count(const Method& method, Index threads) {
  const Geometry& g = method.g;
  const auto waste = [&](Index slices) {
    const Index workers = threads / slices;
    const Index idle = workers - Bands(method, workers).workers();
    return (slices - 1) * 2 * g.pixels() * g.filters + (workers - 1) * method.gradient_size() +
           idle * slices * g.pixels() * g.filters * g.channels / threads;
  };
  Index best = 1;
  for (Index slices = 2; slices <= std::min(threads, g.channels / method.granule()); ++slices) {
    if (threads % slices == 0 && waste(slices) < waste(best)) best = slices;
  }
  return best;
}

void clear_rows(const Segments::Segment& dx, Index width, Range rows) {
  const Rows pixels = dx.pixels.from(rows.begin * width);
  if (pixels.stride == dx.channels) {
    std::fill_n(pixels.data, rows.size() * width * dx.channels, 0.0F);
    return;
  }
  for (Index i = 0; i < rows.size() * width; ++i) std::fill_n(pixels[i], dx.channels, 0.0F);
}

// `clears` says that the method adds to dx, which has no values yet. Its rows are cleared just
// ahead of the block that reaches them, which saves a pass over memory.
void run_band(const Piece& piece, const Bands& bands, Index band, bool clears,
              FetchGradient fetch) {
  const Method& method = *piece.method;
  const Geometry& g = method.g;
  const Range tiles = bands.tiles(band);
  const Index block_size = method.block_size(tiles.size(), Pass::backward);
  const Index strip_size = block_size * method.side * method.side * padded_stride(g.filters);
  const Scratch scratch(strip_size + method.scratch_size(block_size, Pass::backward));
  const Rows strip{scratch.data(), padded_stride(g.filters)};
  const bool ragged = g.output.h % method.side != 0 || g.output.w % method.side != 0;
  const Rows copies{piece.dweights.data(), method.gradient_size()};
  Multiplier multiplier(g.precision);
  Range to_clear = bands.own_input_rows(band);

  for (Index first = tiles.begin; first < tiles.end; first += block_size) {
    const Range block = {first, std::min(first + block_size, tiles.end)};
    if (ragged || first == tiles.begin) std::fill_n(strip.data, strip_size, 0.0F);
    method.for_each_span(block, [&](const Span& span) {
      fetch(strip.from(span.strip_pixel), span.pixels, piece.filters);
    });
    if (clears) {
      const Index reached =
          block.end == tiles.end ? to_clear.end : bands.input_rows_through(block.end - 1);
      const Index end = std::max(to_clear.begin, std::min(reached, to_clear.end));
      clear_rows(piece.dx[0], g.input.w, {std::exchange(to_clear.begin, end), end});
    }
    const bool accumulate = first > tiles.begin || band % bands.rounds() > 0;

    Lookahead lookahead;
    method.look_at_input(lookahead, piece.x,
                         {block.end, std::min(block.end + block_size, tiles.end)});
    method.backward({block, piece.x, piece.weights, strip, piece.dx,
                     copies.from(band / bands.rounds()).data, accumulate,
                     scratch.data() + strip_size, lookahead, multiplier});
  }
}

void add_copies_to_first(Rows copies, Index count) {
  if (count == 1) return;
  parallel_ranges(copies.stride, grain_for(count), [&](Index begin, Index end) {
    const Rows total{copies.data + begin, 0};
    SHRIKE_ACTIVE(kSumKernels).add(total, copies.from(1, begin), count - 1, end - begin);
  });
}

}  // namespace

void run_backward(const Plan& plan, const Segments& x, const Tensor& weight, FetchGradient fetch,
                  const Segments& dx, const Tensor& dweight) {
  const Geometry& g = plan.geometry;
  const std::unique_ptr<Method> whole = plan.method(g.channels);
  const Index threads = ceil_div(thread_count(), plan.parts);
  const Index slices = slice_count(*whole, threads);
  const Bands bands(*whole, threads / slices);
  const Tensor dense = weight.contiguous();
  const bool wants_dx = std::any_of(dx.begin(), dx.end(), [](const Segments::Segment& part) {
    return part.pixels.data != nullptr;
  });

  std::vector<Piece> pieces(plan.parts * slices);
  parallel_for(std::ssize(pieces), [&](Index i) {
    const Index part = i / slices;
    const Range slice = slice_of(g.channels, whole->granule(), slices, i % slices);
    const Range channels = {part * g.channels + slice.begin, part * g.channels + slice.end};
    Piece& piece = pieces[i];
    piece = {plan.method(slice.size()),
             x.slice(channels),
             dx.slice(channels),
             {part * g.filters, (part + 1) * g.filters},
             part * g.filters * plan.weights_per_filter() + slice.begin * g.taps()};
    if (dweight.defined())
      piece.dweights = Scratch(bands.workers() * piece.method->gradient_size());
    if (wants_dx || plan.kind == Plan::narrow) {
      piece.weights = piece.method->pack(
          {dense.data() + piece.weight_offset, plan.weights_per_filter()}, Pass::backward, piece.x);
    }
  });

  const bool clears = wants_dx && plan.kind != Plan::pointwise && !dx[0].accumulate;
  for (Index round = 0; round < bands.rounds(); ++round) {
    parallel_for(std::ssize(pieces) * bands.workers(), [&](Index i) {
      const Index band = i % bands.workers() * bands.rounds() + round;
      run_band(pieces[i / bands.workers()], bands, band, clears, fetch);
    });
  }

  if (!dweight.defined()) return;
  parallel_for(std::ssize(pieces), [&](Index i) {
    const Piece& piece = pieces[i];
    add_copies_to_first({piece.dweights.data(), piece.method->gradient_size()}, bands.workers());
    piece.method->unpack(piece.dweights.data(),
                         {dweight.data() + piece.weight_offset, plan.weights_per_filter()});
  });
}

}  // namespace shrike::conv
