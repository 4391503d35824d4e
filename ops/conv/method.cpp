#include <shrike/ops/conv/method.h>

#include <shrike/core/system.h>

namespace shrike::conv {

Index Tiles::successive(Index i, Index most) const {
  most = std::min(most, end - i);
  if (list == nullptr) return most;
  Index count = 1;
  while (count < most && list[i + count] == list[i] + count) ++count;
  return count;
}

void Tiling::for_each_run(Tiles block, FunctionRef<void(const Run&)> body) const {
  for (Index i = block.begin; i < block.end;) {
    const Index row = block.number(i) / columns;
    const Index column = block.number(i) % columns;
    const Index count = block.successive(i, columns - column);
    body({row / rows, row % rows * side, column * side, count, i - block.begin});
    i += count;
  }
}

void Tiling::for_each_span(Tiles block, FunctionRef<void(const Span&)> body) const {
  if (side == 1 && block.list == nullptr) return body({block, 0});
  for_each_run(block, [&](const Run& run) {
    const Index width = std::min(run.count * side, g.output.w - run.left);
    for (Index y = 0; y < std::min(side, g.output.h - run.top); ++y) {
      const Index first = (run.image * g.output.h + run.top + y) * g.output.w + run.left;
      body({{first, first + width}, (y * block.size() + run.position) * side});
    }
  });
}

Window Tiling::input_window(Rows pixels, const Run& run) const {
  return {pixels.from(run.image * g.input.h * g.input.w), g.input.h, g.input.w,
          run.top * g.stride.h - g.padding.h, run.left * g.stride.w - g.padding.w};
}

Window Tiling::output_window(Rows pixels, const Run& run) const {
  return {pixels.from(run.image * g.output.h * g.output.w), g.output.h, g.output.w, run.top,
          run.left};
}

void Tiling::look_at_input(Lookahead& lookahead, const Segments& map, Tiles block) const {
  if (g.is_pointwise()) {
    // An f32 product streams the input itself, but rounding it would wait for memory.
    if (g.precision == Precision::f32 || side > 1) return;
    for (const Segments::Segment& part : map) lookahead.add(part.pixels, block, part.channels);
    return;
  }
  const Index step = side * g.stride.h;
  const Index shared_rows = std::max<Index>(g.kernel.h - g.stride.h, 0);
  for_each_run(block, [&](const Run& run) {
    const Window window = input_window(map[0].pixels, run);
    const Index left = std::clamp<Index>(window.left, 0, g.input.w);
    const Index right = std::min(left + run.count * side * g.stride.w, g.input.w);
    const Index top = run.top == 0 ? 0 : std::max<Index>(window.top + shared_rows, 0);
    for (Index y = top; y < std::min(window.top + shared_rows + step, g.input.h); ++y) {
      lookahead.add(window.pixels, {y * g.input.w + left, y * g.input.w + right}, g.channels);
    }
  });
}

void Tiling::look_at_output(Lookahead& lookahead, Rows map, Tiles block, Index channels) const {
  if (side == 1 || g.is_pointwise()) return;  // the products write it themselves
  for_each_span(block, [&](const Span& span) { lookahead.add(map, span.pixels, channels); });
}

Packed Method::pack(Filters weights, Pass pass, const Segments& x) const {
  Packed packed = pack_floats(weights, pass, x);
  if (g.precision == Precision::bf16) {
    for (PackedMatrices& matrices : packed) matrices = matrices.in_pairs();
  }
  return packed;
}

// A block should stay in L2 from its first step to its last. But every block streams all the
// weights (and backward, their gradient), so it must also be large enough to pay for that.
Index Method::block_size(Index tiles, Pass pass) const {
  const Index budget = static_cast<Index>(l2_cache_size() / sizeof(float)) / 2;
  const Index per_tile = scratch_size(32, pass) / 32 + side * side * (g.channels + g.filters);
  const Index streamed = gradient_size() * (pass == Pass::forward ? 1 : 2);
  const Index least = streamed <= std::max(budget, 24 * per_tile) ? 24 : 48;
  const Index wanted = std::clamp<Index>(budget / per_tile, least, 256);
  const Index blocks = std::max<Index>((tiles + wanted / 2) / wanted, 1);
  return round_up(ceil_div(std::max<Index>(tiles, 1), blocks), product_kernels().tile_rows);
}

}  // namespace shrike::conv
