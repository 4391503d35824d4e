#include <shrike/ops/packed.h>

#include <algorithm>

namespace shrike {
namespace {

constexpr Index kLineFloats = 16;

}  // namespace

Index padded_stride(Index columns) {
  const Index stride = round_up(columns, product_kernels().lanes);
  return stride % (8 * kLineFloats) == 0 ? stride + kLineFloats : stride;
}

// Both copies go a few rows at a time, so that each cache line is used up while it is in L1.
void ScatteredMatrix::gather(Index first, Index width, float* to) const {
  const Index inside = std::min(width, std::ssize(columns) - first);
  if (inside < width) std::fill_n(to, std::ssize(rows) * width, 0.0F);
  for (Index top = 0; top < std::ssize(rows); top += kLineFloats) {
    const Index bottom = std::min(top + kLineFloats, std::ssize(rows));
    for (Index n = 0; n < inside; ++n) {
      const float* column = data + columns[first + n];
#pragma GCC unroll 4
      for (Index k = top; k < bottom; ++k) to[k * width + n] = column[rows[k]];
    }
  }
}

void ScatteredMatrix::scatter(Rows from) const {
  constexpr Index kRowsAtOnce = 128;
  parallel_ranges(std::ssize(columns), grain_for(2 * std::ssize(rows)),
                  [&](Index begin, Index end) {
                    for (Index top = 0; top < std::ssize(rows); top += kRowsAtOnce) {
                      const Index bottom = std::min(top + kRowsAtOnce, std::ssize(rows));
                      for (Index n = begin; n < end; ++n) {
                        float* column = data + columns[n];
#pragma GCC unroll 4
                        for (Index k = top; k < bottom; ++k) column[rows[k]] = from[k][n];
                      }
                    }
                  });
}

std::vector<Index> offsets(Index count, Index stride) {
  std::vector<Index> result(count);
  for (Index i = 0; i < count; ++i) result[i] = i * stride;
  return result;
}

std::vector<Index> nested(const std::vector<Index>& outer, const std::vector<Index>& inner) {
  std::vector<Index> result;
  result.reserve(outer.size() * inner.size());
  for (const Index a : outer) {
    for (const Index b : inner) result.push_back(a + b);
  }
  return result;
}

PackedMatrices::PackedMatrices(Index count, Index depth, Index columns)
    : count_(count),
      depth_(depth),
      width_(std::min(product_kernels().panel_width,
                      round_up(std::max<Index>(columns, 1), product_kernels().lanes))),
      panel_count_(ceil_div(columns, width_)),
      matrix_stride_(padded_stride(panel_count_ * depth * width_)),
      memory_(count * matrix_stride_ * Index{sizeof(float)}) {}

PackedMatrices::PackedMatrices(const ScatteredMatrix& source)
    : PackedMatrices(1, std::ssize(source.rows), std::ssize(source.columns)) {
  parallel_ranges(panel_count_, grain_for(2 * depth_ * width_), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) source.gather(j * width_, width_, panel(j).data);
  });
}

PackedMatrices PackedMatrices::in_pairs() const {
  PackedMatrices pairs(count_, ceil_div(depth_, 2), panel_count_ * width_);
  pairs.paired_ = true;
  parallel_ranges(count_ * panel_count_, grain_for(depth_ * width_), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const auto panel_of = [&](const PackedMatrices& m) {
        return m.panel(i % panel_count_).from(0, i / panel_count_ * m.matrix_stride_);
      };
      product_kernels().pair_rows(panel_of(pairs), panel_of(*this), depth_, width_);
    }
  });
  return pairs;
}

}  // namespace shrike
