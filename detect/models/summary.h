#pragma once

#include <vector>

#include <shrike/detect/models/model.h>

namespace shrike::detect {

struct LayerSummary {
  Index repeats = 1;  // after scaling
  Shape output;       // [1, H, W, C]; empty for the head
  Index parameters = 0;
  double gflops = 0;
};

/// A model's size, counted as the papers count it: with the R constant weights that turn the
/// anchor-free head's bins into distances, and without running statistics or anchors.
struct Summary {
  Index parameters = 0;
  Index fused_parameters = 0;        // with each batch norm folded into its convolution
  double gflops = 0;                 // twice the multiply-adds of the convolutions, for one image
  std::vector<LayerSummary> layers;  // one per row of the table
};

/// Traces the model on one square image; nothing is computed.
Summary summarize(const Model& model, Index image_size = 640);

}  // namespace shrike::detect
