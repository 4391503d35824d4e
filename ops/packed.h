#pragma once

// Laying out the right side of a product in the order that the kernel reads it.

#include <vector>

#include <shrike/core/memory.h>
#include <shrike/core/parallel.h>
#include <shrike/ops/kernels/product.h>

namespace shrike {

inline const ProductKernels& product_kernels() { return SHRIKE_ACTIVE(kProductKernels); }

/// Rows in scratch memory, as the left side of a product, as that transposed, or as the right side.
inline Factor as_factor(Rows rows) { return {rows.data, rows.stride, 1}; }
inline Factor transposed(Rows rows) { return {rows.data, 1, rows.stride}; }
inline Panels as_panels(Rows rows) {
  return {rows.data, rows.stride, product_kernels().panel_width};
}

/// A row stride for scratch memory: whole vectors, and no large power of two, which would crowd
/// a column into a few cache sets.
Index padded_stride(Index columns);

/// A matrix that lies scattered in memory: element (k, n) is data[rows[k] + columns[n]].
struct ScatteredMatrix {
  float* data;
  std::vector<Index> rows;
  std::vector<Index> columns;

  /// Copies `width` columns from `first` on into dense rows; those beyond the matrix are zero.
  void gather(Index first, Index width, float* to) const;
  /// The reverse, for the whole matrix.
  void scatter(Rows from) const;
};

/// 0, stride, 2 stride, ...
std::vector<Index> offsets(Index count, Index stride);
/// Every sum of an outer and an inner offset, the inner changing fastest.
std::vector<Index> nested(const std::vector<Index>& outer, const std::vector<Index>& inner);

/// Matrices of [depth, columns], each cut into panels that are contiguous in memory.
class PackedMatrices {
 public:
  /// Leaves the elements for the caller to fill.
  PackedMatrices(Index count, Index depth, Index columns);
  /// One matrix, filled from `source`.
  explicit PackedMatrices(const ScatteredMatrix& source);

  /// A copy in bf16, with each two rows as one of pairs.
  PackedMatrices in_pairs() const;

  Index panel_count() const { return panel_count_; }
  Index panel_width() const { return width_; }
  Index matrix_stride() const { return matrix_stride_; }
  /// The rows of one panel of the first matrix.
  Rows panel(Index index) const {
    return {reinterpret_cast<float*>(memory_.data()) + index * depth_ * width_, width_};
  }

  /// The memory of one matrix's columns from `first`, which starts a panel, to `end`.
  Upcoming memory_of(Index matrix, Index first, Index end) const {
    return {panels(matrix, 0, first).data, (end - first) * depth_};
  }

  /// A matrix from the given row and column on; the column must start a panel, and the row a pair.
  Panels panels(Index matrix = 0, Index row = 0, Index column = 0) const {
    return {panel(column / width_)[paired_ ? row / 2 : row] + matrix * matrix_stride_, width_,
            depth_ * width_};
  }

 private:
  Index count_ = 0;
  Index depth_ = 0;
  Index width_ = 1;
  Index panel_count_ = 0;
  Index matrix_stride_ = 0;
  bool paired_ = false;
  Allocation memory_;
};

}  // namespace shrike
