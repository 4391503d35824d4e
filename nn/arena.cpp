#include <shrike/nn/arena.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <shrike/core/memory.h>
#include <shrike/core/tensor_impl.h>

namespace shrike::nn {
namespace {

Storage* storage_of(const Tensor& x) { return x.defined() ? x.impl().storage.get() : nullptr; }

// A dense tensor whose address is given later. Its views will move with it.
Tensor unplaced(const Tensor& like) {
  static std::byte nowhere;
  return Tensor::borrow(&nowhere, like.shape(), like.dtype());
}

}  // namespace

ArenaPlan::ArenaPlan(const Graph& graph) : dense_inputs_(graph.inputs.size()) {
  const NoGrad no_grad;
  std::unordered_map<const TensorImpl*, Tensor> values;  // of the placeholders

  const auto values_of = [&](Tensors tensors) {
    for (Tensor& x : tensors) {
      if (is_placeholder(x)) x = values.at(&x.impl());
    }
    return tensors;
  };
  const auto keep_until_now = [&](const Tensors& tensors) {
    for (const Tensor& x : tensors) {
      if (Buffer* buffer = buffer_of(x)) buffer->last_step = steps_.size();
    }
  };

  for (const Tensor& x : graph.inputs) inputs_.push_back(values[&x.impl()] = unplaced(x));
  for (const Graph::Node& node : graph.nodes) {
    const Tensors inputs = values_of(node.inputs);
    Tensor& output = values[&node.output.impl()] = node.op->view(inputs);
    const auto is_its_source = [&](const Tensor& x) { return storage_of(x) == storage_of(output); };
    if (output.defined() && std::any_of(inputs.begin(), inputs.end(), is_its_source)) continue;

    output = unplaced(node.output);
    const Index bytes = spaced_size(output.count() * size_of(output.dtype()));
    buffer_numbers_[storage_of(output)] = buffers_.size();
    buffers_.push_back({output, bytes, steps_.size(), steps_.size()});
    keep_until_now(inputs);
    steps_.push_back({node.op, inputs, output});
  }
  outputs_ = values_of(graph.outputs);
  keep_until_now(outputs_);
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (step->op->name() == "cat") nest_parts(*step);
  }
  place_buffers();
}

ArenaPlan::Buffer* ArenaPlan::buffer_of(const Tensor& x) {
  const auto found = buffer_numbers_.find(storage_of(x));
  return found == buffer_numbers_.end() ? nullptr : &buffers_[found->second];
}

// Where the parts of a cat follow one another in its output, they are made right there.
void ArenaPlan::nest_parts(const Graph::Node& cat) {
  const auto axis = static_cast<Index>(cat.op->attributes()[0]);
  Buffer& whole = *buffer_of(cat.output);
  if (whole.host || cat.output.size(axis) * cat.output.strides()[axis] != cat.output.count())
    return;
  Index offset = 0;
  for (const Tensor& part : cat.inputs) {
    Buffer* buffer = buffer_of(part);
    if (buffer != nullptr && !buffer->host && part.is_contiguous() &&
        part.count() == buffer->tensor.count()) {
      buffer->host = &whole - buffers_.data();
      buffer->offset = offset;
      whole.first_step = std::min(whole.first_step, buffer->first_step);
      whole.last_step = std::max(whole.last_step, buffer->last_step);
    }
    offset += part.count() * size_of(part.dtype());
  }
}

// Largest first, each goes into the lowest gap between those that live at the same time.
void ArenaPlan::place_buffers() {
  std::vector<Buffer*> own;
  for (Buffer& buffer : buffers_) {
    if (!buffer.host) own.push_back(&buffer);
  }
  std::stable_sort(own.begin(), own.end(), [](auto* a, auto* b) { return a->bytes > b->bytes; });
  std::vector<const Buffer*> placed;  // by offset
  for (Buffer* next : own) {
    Buffer& buffer = *next;
    for (const Buffer* other : placed) {
      if (other->last_step < buffer.first_step || buffer.last_step < other->first_step) continue;
      if (buffer.offset + buffer.bytes <= other->offset) break;
      buffer.offset = std::max(buffer.offset, other->offset + other->bytes);
    }
    const auto is_lower = [&](const Buffer* other) { return other->offset < buffer.offset; };
    placed.insert(std::partition_point(placed.begin(), placed.end(), is_lower), &buffer);
    bytes_ = std::max(bytes_, buffer.offset + buffer.bytes);
  }
}

const Tensors& ArenaPlan::run(const Tensors& inputs, std::byte* arena) {
  const NoGrad no_grad;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    dense_inputs_[i] = inputs[i].contiguous();
    storage_of(inputs_[i])->point_at(dense_inputs_[i].bytes());
  }
  for (const Buffer& buffer : buffers_) {
    const Index base = buffer.host ? buffers_[*buffer.host].offset : 0;
    storage_of(buffer.tensor)->point_at(arena + base + buffer.offset);
  }
  for (const Graph::Node& step : steps_) {
    std::optional<Profiler::Timer> timer;
    if (Profiler::Timer::wanted()) timer.emplace(describe(*step.op, step.inputs));
    step.op->forward(step.inputs, step.output, saved_);
  }
  return outputs_;
}

}  // namespace shrike::nn
