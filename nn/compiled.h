#pragma once

#include <list>
#include <memory>

#include <shrike/core/graph.h>
#include <shrike/core/memory.h>
#include <shrike/nn/arena.h>

namespace shrike::nn {

/// A function of tensors made ready for inference. For each new input shape it is traced, which
/// folds norms and constants; ops are fused, and weights packed. Later calls only run kernels.
/// Weights are read at that moment: after they change, make a new one. Modules must be in eval
/// mode. Several threads may use it at once, such as the tasks of a parallel_for.
/// It has the precision that was in use when it was made (ops/precision.h).
class Compiled {
 public:
  explicit Compiled(TensorFunction function);
  ~Compiled();
  Compiled(Compiled&&) noexcept;
  Compiled& operator=(Compiled&&) noexcept;

  /// The results in tensors of their own. For repeated calls a Context is faster.
  Tensors operator()(const Tensors& inputs) const;

  /// The fused and prepared graph for inputs of these shapes.
  std::shared_ptr<const Graph> graph_for(const Tensors& inputs) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The memory in which one thread runs a compiled function, which must outlive it.
class Context {
 public:
  explicit Context(const Compiled& compiled) : compiled_(compiled) {}

  /// The results lie in the arena, until the next call. After the first call with inputs of these
  /// shapes, the ops of the built-in models allocate nothing.
  const Tensors& operator()(const Tensors& inputs);

  /// The size of the arena that such inputs need. They may be placeholders.
  Index arena_bytes(const Tensors& inputs) { return plan_for(inputs).bytes(); }

 private:
  ArenaPlan& plan_for(const Tensors& inputs);

  const Compiled& compiled_;
  std::list<ArenaPlan> plans_;  // the latest used first
  Allocation arena_;
  Index capacity_ = 0;
};

}  // namespace shrike::nn
