#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <shrike/core/tensor.h>

namespace shrike::nn {

/// A tree of named parameters (which are trained) and buffers (which are only stored). Names are
/// joined with dots, as in PyTorch: "cv1.bn.weight". Each module declares its own forward().
class Module {
 public:
  using Children = std::vector<std::pair<std::string, std::shared_ptr<Module>>>;

  Module() = default;
  virtual ~Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  NamedTensors parameters() const;
  NamedTensors buffers() const;
  /// Parameters, then buffers: all that a file must hold.
  NamedTensors state() const;
  /// Copies values in, as copy_named() does.
  void load_state(const NamedTensors& values) const;
  Index parameter_count() const;
  const Children& children() const { return children_; }

  /// Sets the mode of this module and all below it. Modules start in training mode.
  virtual void train(bool training = true);
  void eval() { train(false); }
  bool training() const { return training_; }

  void clear_grad() const;

 protected:
  Tensor add_parameter(std::string name, const Tensor& value);
  Tensor add_buffer(std::string name, const Tensor& value);

  /// Makes a child that lives as long as this module: `Conv& cv1_ = add_module<Conv>("cv1", ...)`.
  template <class Child, class... Arguments>
  Child& add_module(std::string name, Arguments&&... arguments) {
    return adopt(std::move(name), std::make_shared<Child>(std::forward<Arguments>(arguments)...));
  }

  template <class Child>
  Child& adopt(std::string name, const std::shared_ptr<Child>& child) {
    children_.emplace_back(std::move(name), child);
    return *child;
  }

 private:
  void collect(NamedTensors Module::*kind, const std::string& prefix, NamedTensors& out) const;

  NamedTensors parameters_;
  NamedTensors buffers_;
  Children children_;
  bool training_ = true;
};

/// Visits everything below `root`, each module with its dotted name.
void for_each_module(const Module& root,
                     const std::function<void(const std::string&, Module&)>& visit);

/// Copies each source into the target of its name. Throws, changing nothing, unless both lists
/// have the same names and shapes.
void copy_named(const NamedTensors& sources, const NamedTensors& targets);

}  // namespace shrike::nn
