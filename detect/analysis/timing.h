#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <shrike/core/stopwatch.h>
#include <shrike/detect/models/model.h>
#include <shrike/nn/compiled.h>

namespace shrike::detect {

/// A task that runs the function, compiled for inference, on these inputs.
inline std::function<void()> inference_task(TensorFunction function, const Tensors& inputs) {
  const auto compiled = std::make_shared<nn::Compiled>(std::move(function));
  const auto context = std::make_shared<nn::Context>(*compiled);
  return [compiled, context, inputs] { (*context)(inputs); };
}

/// The task of the whole dense network with its box decoding. The model must outlive it.
inline std::function<void()> prediction_task(const Model& model, const Tensor& images) {
  const auto network = [&model](const Tensors& inputs) {
    const Candidates found = model.decode(model.forward(inputs[0]));
    return Tensors{found.boxes, found.scores};
  };
  return inference_task(network, {images});
}

/// The median seconds of each task. After one round to warm up, the tasks take turns, so that a
/// busy moment hits them alike, for three rounds and then until `budget` seconds have gone by.
inline std::vector<double> median_seconds(const std::vector<std::function<void()>>& tasks,
                                          double budget) {
  constexpr int kLeastRounds = 3;
  constexpr int kMostRounds = 51;
  for (const auto& task : tasks) task();
  std::vector<std::vector<double>> times(tasks.size());
  const Stopwatch all;
  for (int round = 0; round < (all.seconds() < budget ? kMostRounds : kLeastRounds); ++round) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const Stopwatch one;
      tasks[i]();
      times[i].push_back(one.seconds());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& list : times) {
    std::sort(list.begin(), list.end());
    medians.push_back(list[list.size() / 2]);
  }
  return medians;
}

}  // namespace shrike::detect
