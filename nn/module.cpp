#include <shrike/nn/module.h>

#include <map>

#include <shrike/core/error.h>

namespace shrike::nn {

void Module::collect(NamedTensors Module::*kind, const std::string& prefix,
                     NamedTensors& out) const {
  for (const auto& [name, tensor] : this->*kind) out.emplace_back(prefix + name, tensor);
  for (const auto& [name, child] : children_) child->collect(kind, prefix + name + ".", out);
}

NamedTensors Module::parameters() const {
  NamedTensors result;
  collect(&Module::parameters_, "", result);
  return result;
}

NamedTensors Module::buffers() const {
  NamedTensors result;
  collect(&Module::buffers_, "", result);
  return result;
}

NamedTensors Module::state() const {
  NamedTensors result = parameters();
  collect(&Module::buffers_, "", result);
  return result;
}

void Module::load_state(const NamedTensors& values) const { copy_named(values, state()); }

Index Module::parameter_count() const {
  Index count = 0;
  for (const auto& [name, parameter] : parameters()) count += parameter.count();
  return count;
}

void Module::train(bool training) {
  training_ = training;
  for (const auto& [name, child] : children_) child->train(training);
}

void Module::clear_grad() const {
  for (const auto& [name, parameter] : parameters()) parameter.clear_grad();
}

Tensor Module::add_parameter(std::string name, const Tensor& value) {
  return parameters_.emplace_back(std::move(name), value.contiguous().set_requires_grad()).second;
}

Tensor Module::add_buffer(std::string name, const Tensor& value) {
  return buffers_.emplace_back(std::move(name), value.detach().contiguous()).second;
}

void for_each_module(const Module& root,
                     const std::function<void(const std::string&, Module&)>& visit) {
  for (const auto& child : root.children()) {
    visit(child.first, *child.second);
    for_each_module(*child.second, [&](const std::string& name, Module& module) {
      visit(child.first + "." + name, module);
    });
  }
}

void copy_named(const NamedTensors& sources, const NamedTensors& targets) {
  std::map<std::string, Tensor> unused(sources.begin(), sources.end());
  Tensors matched;
  for (const auto& [name, target] : targets) {
    const auto source = unused.extract(name);
    require(!source.empty(), "tensor ", name, " is missing");
    require(source.mapped().shape() == target.shape(), "tensor ", name, " has shape ",
            source.mapped().shape(), " where ", target.shape(), " is needed");
    matched.push_back(source.mapped());
  }
  if (!unused.empty()) fail("tensor ", unused.begin()->first, " has no place to go");
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i].second.copy_from(matched[i]);
}

}  // namespace shrike::nn
