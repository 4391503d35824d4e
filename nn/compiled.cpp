#include <shrike/nn/compiled.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include <shrike/core/shared_work.h>
#include <shrike/nn/fusion.h>
#include <shrike/ops/precision.h>

namespace shrike::nn {
namespace {

constexpr std::size_t kShapesKept = 64;

bool is_constant(const Tensor& tensor) { return tensor.defined() && !is_placeholder(tensor); }

bool same_form(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype();
}

bool same_values(const Tensor& a, const Tensor& b) {
  return same_form(a, b) && a.is_contiguous() && b.is_contiguous() &&
         std::memcmp(a.bytes(), b.bytes(), a.count() * size_of(a.dtype())) == 0;
}

// Brings the entry for inputs of these shapes to the front, making it if there is none.
template <class Entry, class InputsOf, class Make>
Entry& latest(std::list<Entry>& entries, const Tensors& inputs, const InputsOf& inputs_of,
              const Make& make) {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    const Tensors& known = inputs_of(entry);
    return std::equal(inputs.begin(), inputs.end(), known.begin(), known.end(), same_form);
  });
  if (found != entries.end()) {
    entries.splice(entries.begin(), entries, found);
    return entries.front();
  }
  if (entries.size() == kShapesKept) entries.pop_back();
  return entries.emplace_front(make());
}

}  // namespace

struct Compiled::State {
  std::shared_ptr<const Graph> compile(const Tensors& inputs) {
    const UsePrecision use(precision);
    Tensors placeholders;
    for (const Tensor& x : inputs) placeholders.push_back(placeholder(x.shape(), x.dtype()));
    Graph graph = trace(function, placeholders);
    fuse(graph);
    std::size_t met = 0;
    for (Graph::Node& node : graph.nodes) {
      for (Tensor& input : node.inputs) {
        if (is_constant(input)) input = known_constant(met++, input);
      }
      if (auto prepared = node.op->prepare(node.inputs, shared)) node.op = std::move(prepared);
    }
    return std::make_shared<const Graph>(std::move(graph));
  }

  // Each trace folds the weights anew. Where the result is the same, the earlier copy serves.
  const Tensor& known_constant(std::size_t place, const Tensor& constant) {
    if (place == constants.size()) return constants.emplace_back(constant.detach());
    if (!same_values(constants[place], constant)) constants[place] = constant.detach();
    return constants[place];
  }

  TensorFunction function;
  Precision precision = current_precision();
  std::mutex mutex;
  SharedWork shared;
  Tensors constants;                               // in the order in which the ops read them
  std::list<std::shared_ptr<const Graph>> graphs;  // the latest used first
};

Compiled::Compiled(TensorFunction function) : state_(std::make_unique<State>()) {
  state_->function = std::move(function);
}

Compiled::~Compiled() = default;
Compiled::Compiled(Compiled&&) noexcept = default;
Compiled& Compiled::operator=(Compiled&&) noexcept = default;

std::shared_ptr<const Graph> Compiled::graph_for(const Tensors& inputs) const {
  const std::lock_guard lock(state_->mutex);
  return latest(
      state_->graphs, inputs, [](const auto& graph) -> const Tensors& { return graph->inputs; },
      [&] { return state_->compile(inputs); });
}

Tensors Compiled::operator()(const Tensors& inputs) const {
  Context context(*this);
  Tensors outputs = context(inputs);
  for (Tensor& output : outputs) output = output.clone();
  return outputs;
}

ArenaPlan& Context::plan_for(const Tensors& inputs) {
  return latest(
      plans_, inputs, [](const ArenaPlan& plan) -> const Tensors& { return plan.inputs(); },
      [&] { return ArenaPlan(*compiled_.graph_for(inputs)); });
}

const Tensors& Context::operator()(const Tensors& inputs) {
  ArenaPlan& plan = plan_for(inputs);
  if (plan.bytes() > capacity_) {
    capacity_ = 0;
    arena_ = {};  // first, so that the larger one can take its place
    arena_ = Allocation(plan.bytes());
    capacity_ = plan.bytes();
  }
  return plan.run(inputs, arena_.data());
}

}  // namespace shrike::nn
