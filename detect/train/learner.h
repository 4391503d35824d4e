#pragma once

#include <memory>

#include <shrike/data/loader.h>
#include <shrike/detect/train/pace.h>
#include <shrike/detect/train/team.h>
#include <shrike/nn/layers.h>
#include <shrike/nn/optimizer.h>

namespace shrike::detect {

/// A model with its optimiser and the running average of its weights.
class Learner {
 public:
  Learner(std::unique_ptr<Model> model, const TrainSettings& settings, Team& team = Team::alone());

  /// Sets the rates for the batches that follow and for their step.
  void set_pace(const Pace& pace);
  /// Forward, loss and backward. Gradients add up until step(). In a team each rank passes its part
  /// of the batch and gets the terms of the whole; the gradients are exchanged with the last batch.
  LossTerms learn(const data::Batch& batch, bool last_of_step = true);
  /// Moves the weights and their average. If a loss or the gradient is not finite it returns
  /// false, and all is as it was before the batches, the norms' statistics too.
  bool step();

  const Model& model() const { return *model_; }
  /// The model that is validated and saved; it is in eval mode.
  const Model& average() const { return *average_; }

  /// The live tensors of the model and the optimiser. To go on from a stored state, make a learner
  /// from the stored average and call restore().
  NamedTensors state() const;
  void restore(const NamedTensors& stored);

 private:
  Team& team_;
  std::unique_ptr<Model> model_;
  std::unique_ptr<Model> average_;
  std::unique_ptr<nn::Optimizer> optimizer_;
  Precision precision_;
  LossSettings loss_;
  double max_grad_norm_;
  double average_decay_ = 0;
  double summed_loss_ = 0;  // since the last step

  NamedTensors parameters_;
  std::vector<nn::BatchNorm*> norms_;
  NamedTensors statistics_;       // the model's buffers
  NamedTensors good_statistics_;  // a copy from the last step that was taken
};

}  // namespace shrike::detect
