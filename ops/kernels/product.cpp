// The matrix product. A tile of the result stays in registers for the whole depth: each step loads
// a few vectors of b and multiplies them by one broadcast element from each row of a.

#include <shrike/ops/kernels/product.h>

#include <shrike/ops/kernels/bf16.h>

namespace shrike::SHRIKE_TARGET {
namespace {

// Three quarters of the registers hold sums; the rest hold a row of b and an element of a.
constexpr int kSums = kRegisters * 3 / 4;
constexpr int kTileRows = 6;
constexpr int kTileVectors = kSums / kTileRows;
constexpr Index kPanelWidth = Index{kTileVectors} * kLanes;

constexpr Index kDepthAtOnce = 256;        // keeps a tile's rows of a in L1
constexpr Index kFloatsOfBAtOnce = 32768;  // keeps b in L2 while the rows of a pass by

// What one step of the depth adds to a sum, and the widest tile that leaves it enough registers.
struct Floats {
  static constexpr int kMostVectors = kTileVectors;
  SHRIKE_INLINE static Vec step(Vec a, Vec b, Vec sum) { return mul_add(a, b, sum); }
};

struct EmulatedPairs {
  static constexpr int kMostVectors = 1;
  SHRIKE_INLINE static Vec step(Vec a, Vec b, Vec sum) {
    return mul_add(first_of(a), first_of(b), mul_add(second_of(a), second_of(b), sum));
  }
};

#ifdef SHRIKE_HAS_DOT_PAIRS
struct Pairs {
  static constexpr int kMostVectors = kTileVectors;
  SHRIKE_INLINE static Vec step(Vec a, Vec b, Vec sum) { return dot_pairs(a, b, sum); }
};
#endif

// The part of a product that one call of a tile function computes.
struct Tile {
  Factor a;
  const float* b;
  Index b_step;
  Index depth;
  Rows c;
  Index last_lanes;  // how much of the last vector of each row is inside c
  bool accumulate;
};

template <class Numbers, int kRows, int kVectors>
void multiply_tile(const Tile& tile) {
  Vec sums[kRows][kVectors] = {};
  const Index row_stride = tile.a.row_stride;
  const Index a_step = tile.a.step;
  const Index b_step = tile.b_step;
  // Rows beyond the sixth reuse the first six offsets, as x86 has few integer registers.
  const float* a[2] = {tile.a.data, tile.a.data + (kRows > kTileRows ? kTileRows : 0) * row_stride};
  const float* b = tile.b;
#pragma GCC unroll 2
  for (Index k = tile.depth; k > 0; --k) {
    Vec b_row[kVectors];
    unrolled<kVectors>([&](Index v) SHRIKE_INLINE { b_row[v] = load(b + v * kLanes); });
    unrolled<kRows>([&](Index r) SHRIKE_INLINE {
      const Vec element = splat(a[r / kTileRows][r % kTileRows * row_stride]);
      unrolled<kVectors>([&](Index v) SHRIKE_INLINE {
        sums[r][v] = Numbers::step(element, b_row[v], sums[r][v]);
      });
    });
    a[0] += a_step;
    a[1] += a_step;
    b += b_step;
    keep_as_written(a[0]);
    if (kRows > kTileRows) keep_as_written(a[1]);
  }

  const Rows c = tile.c;
  const bool accumulate = tile.accumulate;
  const Index last_lanes = tile.last_lanes;
  if (last_lanes == kLanes) {
    unrolled<kRows * kVectors>([&](Index i) SHRIKE_INLINE {
      float* to = c[i / kVectors] + i % kVectors * kLanes;
      const Vec sum = sums[i / kVectors][i % kVectors];
      store(to, accumulate ? sum + load(to) : sum);
    });
    return;
  }
  Vec spilled[kRows * kVectors];  // the ragged edge is rare, so it gets a short loop
  unrolled<kRows * kVectors>([&](Index i)
                                 SHRIKE_INLINE { spilled[i] = sums[i / kVectors][i % kVectors]; });
#pragma GCC unroll 1
  for (Index i = 0; i < Index{kRows} * kVectors; ++i) {
    float* to = c[i / kVectors] + i % kVectors * kLanes;
    const Index lanes = i % kVectors == kVectors - 1 ? last_lanes : kLanes;
    store(to, accumulate ? spilled[i] + load(to, lanes) : spilled[i], lanes);
  }
}

using TileFunction = void (*)(const Tile&);

// A narrow product has registers to spare for twice the rows.
constexpr int most_rows(Index vectors, Index most_vectors) {
  return 2 * vectors <= most_vectors ? 2 * kTileRows : kTileRows;
}

struct TileFunctions {
  Index most_vectors;
  TileFunction by_size[kTileVectors + 1][2 * kTileRows + 1] = {};

  template <class Numbers>
  constexpr explicit TileFunctions(Numbers /*numbers*/) : most_vectors(Numbers::kMostVectors) {
    unrolled<Numbers::kMostVectors * 2 * kTileRows>([&](auto i) {
      constexpr int kRows = i % (2 * kTileRows) + 1;
      constexpr int kVectors = i / (2 * kTileRows) + 1;
      if constexpr (kRows <= most_rows(kVectors, Numbers::kMostVectors)) {
        by_size[kVectors][kRows] = multiply_tile<Numbers, kRows, kVectors>;
      }
    });
  }
};

template <class Numbers>
constexpr TileFunctions kTileFunctions{Numbers{}};

// Spreads the fetching of upcoming memory evenly over a product's tiles.
class Prefetcher {
 public:
  Prefetcher(const Upcoming& upcoming, Index tiles)
      : upcoming_(upcoming),
        share_(upcoming.floats > 0 ? ceil_div(upcoming.floats, max(tiles, 1)) : 0) {}

  void fetch_share() {
    constexpr Index kLineFloats = 16;
    for (due_ = min(due_ + share_, upcoming_.floats); done_ < due_; done_ += kLineFloats) {
      __builtin_prefetch(upcoming_.data + done_, 0, 2);
    }
  }

 private:
  Upcoming upcoming_;
  Index share_;
  Index due_ = 0;
  Index done_ = 0;
};

// Columns [first, end) over the depths [k, k + depth).
void multiply_block(const Product& p, const TileFunctions& functions, Index first, Index end,
                    Index k, Index depth, Prefetcher (&prefetchers)[2]) {
  const Index tile_width = functions.most_vectors * kLanes;
  const Index height =
      most_rows(ceil_div(min(end - first, tile_width), kLanes), functions.most_vectors);
  Tile tile{.a = p.a, .b_step = p.b.step, .depth = depth, .accumulate = p.accumulate || k > 0};
  // The last few tiles are one row short each, which is faster than one sliver.
  for (Index row = 0, rows = 0, tiles = ceil_div(p.rows, height); tiles > 0; row += rows, --tiles) {
    for (rows = height; (rows - 1) * tiles >= p.rows - row;) --rows;
    tile.a.data = p.a.data + row * p.a.row_stride + k * p.a.step;
    for (Index column = first; column < end; column += tile_width) {
      const Index width = min(end - column, tile_width);
      const Index vectors = ceil_div(width, kLanes);
      tile.b =
          p.b.data + column / kPanelWidth * p.b.panel_stride + column % kPanelWidth + k * p.b.step;
      tile.c = p.c.from(row, column);
      tile.last_lanes = width - (vectors - 1) * kLanes;
      for (Prefetcher& prefetcher : prefetchers) prefetcher.fetch_share();
      functions.by_size[vectors][rows](tile);
    }
  }
}

void multiply_with(const Product& p, const TileFunctions& functions) {
  const Index depth = p.depth <= kDepthAtOnce ? max(p.depth, 1)
                                              : ceil_div(p.depth, ceil_div(p.depth, kDepthAtOnce));
  const Index columns = p.columns * depth <= kFloatsOfBAtOnce
                            ? p.columns
                            : round_up(kFloatsOfBAtOnce / depth, kPanelWidth);
  const Index tiles = ceil_div(p.rows, kTileRows) * ceil_div(p.columns, kPanelWidth) *
                      ceil_div(p.depth, kDepthAtOnce);
  Prefetcher prefetchers[2] = {{p.next_weights, tiles}, {p.next_pixels, tiles}};
  for (Index column = 0; column < p.columns; column += columns) {
    for (Index k = 0; k == 0 || k < p.depth; k += depth) {
      multiply_block(p, functions, column, min(column + columns, p.columns), k,
                     min(depth, p.depth - k), prefetchers);
    }
  }
}

void multiply(const Product& p) { multiply_with(p, kTileFunctions<Floats>); }

void multiply_pairs(const Product& p) {
#ifdef SHRIKE_HAS_DOT_PAIRS
  if (has_bf16()) return multiply_with(p, kTileFunctions<Pairs>);
#endif
  multiply_with(p, kTileFunctions<EmulatedPairs>);
}

void pair_columns(Rows to, Rows from, Index rows, Index columns) {
  const Index rest = columns % (Index{2} * kLanes);
  for (Index r = 0; r < rows; ++r) {
    const float* x = from[r];
    float* y = to[r];
    for (; x < from[r] + columns - rest; x += Index{2} * kLanes, y += kLanes) {
      store(y, narrowed(load(x), load(x + kLanes)));
    }
    if (rest == 0) continue;
    const Vec high = rest > kLanes ? load(x + kLanes, rest - kLanes) : Vec{};
    store(y, narrowed(load(x, rest), high), ceil_div(rest, 2));
  }
}

void pair_rows(Rows to, Rows from, Index rows, Index columns) {
  for (Index r = 0; r < rows; r += 2) {
    for_each_vector(columns, [&](Index c, auto lanes) SHRIKE_INLINE {
      const Vec second = r + 1 < rows ? load(from[r + 1] + c, lanes) : Vec{};
      store(to[r / 2] + c, pair_up(load(from[r] + c, lanes), second));
    });
  }
}

}  // namespace

const ProductKernels kProductKernels = {kLanes,   kPanelWidth,    most_rows(2, kTileVectors),
                                        multiply, multiply_pairs, pair_columns,
                                        pair_rows};

}  // namespace shrike::SHRIKE_TARGET
