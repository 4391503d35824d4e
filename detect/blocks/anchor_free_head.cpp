#include <shrike/detect/blocks/anchor_free_head.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <shrike/detect/blocks/conv.h>
#include <shrike/detect/blocks/predictor.h>
#include <shrike/ops/ops.h>

namespace shrike::detect {

namespace {

// Appends Conv 3x3, Conv 3x3 and a predictor to `branches`, and returns the predictor.
const Predictor& add_branch(Sequence& branches, Index inputs, Index hidden, Index outputs) {
  const auto branch = std::make_shared<Sequence>();
  branch->append(std::make_shared<Conv>(inputs, hidden, 3));
  branch->append(std::make_shared<Conv>(hidden, hidden, 3));
  const auto predictor = std::make_shared<Predictor>(hidden, outputs);
  branch->append(predictor);
  branches.append(branch);
  return *predictor;
}

}  // namespace

AnchorFreeHead::AnchorFreeHead(Index class_count, const std::vector<Level>& inputs, Index reg_max)
    : Head(class_count, inputs), reg_max_(reg_max) {
  const Index finest = inputs.front().channels;
  const Index box_width = std::max({Index{16}, finest / 4, 4 * reg_max});
  const Index class_width = std::max(finest, std::min<Index>(class_count, 100));
  for (Index level = 0; level < levels(); ++level) {
    const Index channels = inputs[level].channels;
    // At first a side lies about two cells away. With even odds for all bins, boxes would start
    // 15 cells wide, and overlap small objects too little to learn from them.
    const Predictor& bins = add_branch(box_branches_, channels, box_width, 4 * reg_max);
    bins.bias.copy_from((Tensor::arange(reg_max) * -0.4).expand({4, reg_max}).reshape({-1}));
    const Predictor& logits = add_branch(class_branches_, channels, class_width, class_count);
    // At first, expect about 5 objects a level.
    logits.bias.fill(std::log(5 / static_cast<double>(class_count) / nominal_cells(level)));
    class_parameters_.insert(class_parameters_.end(), {logits.weight, logits.bias});
  }
}

Tensors AnchorFreeHead::forward(const Tensors& features) const {
  Tensors maps;
  for (const Sequence* branches : {&box_branches_, &class_branches_}) {
    for (Index level = 0; level < levels(); ++level) {
      maps.push_back(branches->blocks()[level]->forward(features[level]));
    }
  }
  return maps;
}

// corners = stride * (centre - (left, top), centre + (right, bottom))
Tensor AnchorFreeHead::boxes(const Tensors& maps) const {
  const Tensor outward = Tensor::from({4}, {-1, -1, 1, 1});
  Tensors corners;
  for (Index level = 0; level < levels(); ++level) {
    const Tensor& bins = maps[level];
    const Tensor distances = soft_argmax(bins.reshape({bins.size(0), -1, 4, reg_max_}));
    const Tensor centres = cell_grid(bins.size(1), bins.size(2)).reshape({-1, 2}) + 0.5;
    const auto stride = static_cast<double>(strides()[level]);
    corners.push_back(cat({centres, centres}) * stride + distances * (outward * stride));
  }
  return cat(corners, 1);
}

Tensor AnchorFreeHead::boxes_at(const Tensors& maps, const Tensor& wanted) const {
  Tensors bins;
  Index end = 0;
  for (Index level = 0; level < levels(); ++level) {
    const Shape cells = maps[level].shape().with(3, 1);
    const Index begin = std::exchange(end, end + cells[1] * cells[2]);
    bins.push_back(only_at(maps[level], wanted.slice(1, begin, end).reshape(cells)));
  }
  return boxes(bins);
}

Tensor AnchorFreeHead::scores(const Tensors& maps) const {
  Tensors by_level;
  for (Index level = 0; level < levels(); ++level) {
    const Tensor& logits = maps[levels() + level];
    by_level.push_back(sigmoid(logits).reshape({logits.size(0), -1, classes()}));
  }
  return cat(by_level, 1);
}

double AnchorFreeHead::largest_box() const {
  return static_cast<double>(2 * (reg_max_ - 1) * strides().back());
}

Tensors AnchorFreeHead::class_parameters() const { return class_parameters_; }

}  // namespace shrike::detect
