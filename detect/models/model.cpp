#include <shrike/detect/models/model.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <shrike/core/error.h>
#include <shrike/data/image.h>
#include <shrike/data/text.h>
#include <shrike/detect/models/arguments.h>
#include <shrike/detect/models/build_layer.h>
#include <shrike/detect/models/constants.h>
#include <shrike/nn/layers.h>
#include <shrike/ops/arithmetic.h>
#include <shrike/ops/cells.h>

namespace shrike::detect {

Model::Model(LayerTable table) : table_(std::move(table)), last_reader_(table_.rows.size()) {
  require(classes() >= 1 && classes() <= kMaxClasses, "a model needs from 1 to ", kMaxClasses,
          " classes, not ", classes());
  require(!table_.rows.empty(), "a model needs a table with rows");
  const Index last = std::ssize(table_.rows) - 1;
  double parameters = 0;
  for (Index i = 0; i <= last; ++i) {
    const Row& row = table_.rows[i];
    try {
      i < last ? add_layer(i) : add_head(i);
      parameters += static_cast<double>(children().back().second->parameter_count());
      Arguments::check_size(parameters);
    } catch (const Error& error) {
      table_.fail_at(i, error.what());
    }
    for (const Index source : row.from) {
      if (source != Row::kImage) last_reader_[source] = i;
    }
  }

  Constants constants = constants_of(*this);
  for (auto& [name, activation] : constants.activations) {
    if (activation == Activation::silu) activation = table_.activation;
  }
  set_constants(*this, constants);

  std::vector<std::string> numbers;
  for (Index i = 0; i < classes(); ++i) numbers.push_back(std::to_string(i));
  set_classes(std::move(numbers));
}

void Model::add_layer(Index row) {
  const BuiltLayer built = build_layer(table_, table_.rows[row], inputs_of(row));
  layers_.push_back(&adopt(text("model.", row), built.layer));
  outputs_.push_back(built.output);
  stride_ = std::max(stride_, built.output.stride);
}

void Model::add_head(Index row) {
  const std::string name = text("model.", row);
  const std::vector<Level> levels = inputs_of(row);
  if (table_.anchors.empty()) {
    // A level has two 3x3 Convs about as wide as the finest input.
    for (const Level& level : levels) {
      Arguments::check_size(static_cast<double>(9 * std::ssize(levels) * levels.front().channels *
                                                (levels.front().channels + level.channels)));
    }
    head_ = &add_module<AnchorFreeHead>(name, classes(), levels, table_.reg_max);
  } else {
    const Index outputs = std::ssize(table_.anchors.front()) * (5 + classes());
    for (const Level& level : levels) {
      Arguments::check_size(static_cast<double>(std::ssize(levels) * outputs * level.channels));
    }
    head_ = &add_module<AnchorHead>(name, classes(), levels, table_.anchors);
  }
}

std::vector<Level> Model::inputs_of(Index row) const {
  std::vector<Level> levels;
  for (const Index source : table_.rows.at(row).from) {
    levels.push_back(source == Row::kImage ? Level{.channels = 3, .stride = 1}
                                           : outputs_.at(source));
  }
  return levels;
}

Tensors Model::forward(const Tensor& images) const {
  require(images.rank() == 4 && images.size(3) == 3 && images.size(1) % stride_ == 0 &&
              images.size(2) % stride_ == 0,
          table_.name, " needs images [N, H, W, 3] whose sides are multiples of ", stride_,
          ", not ", images.shape());
  const Tensor pixels = images.dtype() == DType::u8 ? unit_pixels(images) : images;

  Tensors outputs;
  // Collects a row's inputs and lets go of those that no later row reads.
  const auto take_inputs = [&](Index row) {
    const std::vector<Index>& sources = table_.rows[row].from;
    Tensors inputs;
    for (const Index source : sources)
      inputs.push_back(source == Row::kImage ? pixels : outputs[source]);
    for (const Index source : sources) {
      if (source != Row::kImage && last_reader_[source] == row) outputs[source] = {};
    }
    return inputs;
  };
  for (const Layer* layer : layers_)
    outputs.push_back(layer->combine(take_inputs(std::ssize(outputs))));
  return head_->forward(take_inputs(std::ssize(outputs)));
}

Candidates Model::decode(const Tensors& maps) const {
  const Tensors activated = head_->activated(maps);
  return {.boxes = head_->boxes(activated), .scores = head_->scores(activated)};
}

TensorFunction Model::network_function() const {
  return [this](const Tensors& inputs) {
    const Tensors maps = head_->activated(forward(inputs[0]));
    const Tensor scores = head_->scores(maps);
    const Tensor passing = any_above(scores, inputs[1]);
    return Tensors{head_->boxes_at(maps, passing), scores, passing};
  };
}

const AnchorFreeHead* Model::anchor_free_head() const {
  return dynamic_cast<const AnchorFreeHead*>(head_);
}

const AnchorHead* Model::anchor_head() const { return dynamic_cast<const AnchorHead*>(head_); }

void Model::set_anchors(const Anchors& anchors) {
  auto* head = dynamic_cast<AnchorHead*>(head_);
  require(head != nullptr, table_.name, " has no anchors");
  head->set_anchors(anchors);
  table_.anchors = anchors;
}

void Model::set_classes(std::vector<std::string> names, std::vector<Index> ids) {
  if (ids.empty()) {
    ids.resize(names.size());
    std::iota(ids.begin(), ids.end(), 0);
  }
  require(std::ssize(names) == classes() && std::ssize(ids) == classes(), "the model has ",
          classes(), " classes, but there are ", names.size(), " names and ", ids.size(), " ids");
  require(std::all_of(names.begin(), names.end(), data::is_utf8), "class names must be UTF-8");
  class_names_ = std::move(names);
  class_ids_ = std::move(ids);
}

void Model::set_image_size(Index size) {
  require(size >= 1 && size <= data::kMaxInputSide, "the image size must be from 1 to ",
          data::kMaxInputSide, ", not ", size);
  image_size_ = size;
}

void Model::freeze(Index rows) {
  require(rows >= 0 && rows <= std::ssize(layers_), "cannot freeze ", rows,
          " layers: ", table_.name, " has ", layers_.size(), " before its head");
  for (Index i = 0; i < std::ssize(layers_); ++i) {
    for (const auto& [name, parameter] : layers_[i]->parameters())
      parameter.set_requires_grad(i >= rows);
  }
  frozen_rows_ = rows;
  train(training());
}

void Model::train(bool training) {
  Module::train(training);
  for (Index i = 0; i < frozen_rows_; ++i) layers_[i]->eval();
}

std::unique_ptr<Model> Model::clone() const {
  auto copy = blank_model(table_);
  copy->load_state(state());
  set_constants(*copy, constants_of(*this));
  copy->set_classes(class_names_, class_ids_);
  copy->set_image_size(image_size_);
  copy->eval();
  return copy;
}

std::unique_ptr<Model> blank_model(LayerTable table) {
  const nn::Uninitialized unset;
  return std::make_unique<Model>(std::move(table));
}

std::unique_ptr<Model> build_model(const std::string& name_or_file, const ModelOptions& options) {
  LayerTable table = load_table(name_or_file, options.scale);
  if (options.classes != 0) table.classes = options.classes;
  return std::make_unique<Model>(std::move(table));
}

}  // namespace shrike::detect
