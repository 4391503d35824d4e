#pragma once

#include <shrike/core/stopwatch.h>
#include <shrike/detect/train/checkpoint.h>
#include <shrike/detect/train/footprint.h>
#include <shrike/detect/train/learner.h>
#include <shrike/detect/train/setup.h>
#include <shrike/detect/train/train.h>

namespace shrike::detect {

/// The training loop, which train() and resume() set up. Every rank of a team runs it in step.
class Trainer {
 public:
  /// Decodes every image. Throws if any is damaged, or if the run would not fit in memory. The
  /// settings must be completed(); the data, the observer and the team must outlive the trainer.
  Trainer(TrainSettings settings, const TrainData& data, std::unique_ptr<Model> model,
          RunState state, TrainObserver& observer, Team& team);

  void restore(const NamedTensors& stored) { learner_.restore(stored); }

  /// Writes the run's files as they stand, and its settings.
  void begin(const std::filesystem::path& folder);

  /// Trains to the end, or until the observer says stop. `setup_seconds` count against the time.
  TrainResult run(const std::filesystem::path& folder, double setup_seconds);

 private:
  MemoryPlan fit_in_memory(Model& model) const;
  bool agree_on_turn();
  void save(const std::filesystem::path& folder, bool is_best = false);
  void show(const std::filesystem::path& folder);
  void take_step();
  void end_epoch(const std::filesystem::path& folder);

  bool timed() const { return settings_.time.seconds > 0; }
  double epochs_after(double batches) const;
  double length() const;
  bool at_end() const { return epochs_after(0) >= length(); }
  TrainStatus status() const;

  TrainSettings settings_;
  const TrainData& data_;
  TrainObserver& observer_;
  Team& team_;
  RunState state_;
  MemoryPlan memory_;
  Learner learner_;
  data::Loader loader_;
  Validator validator_;
  double validation_cost_;

  std::optional<Metrics> best_;  // if it was found since the run was started or resumed
  Results best_results_;
  Index images_ = 0;
  Index skipped_in_a_row_ = 0;
  TimeSpent spent_;
  Stopwatch since_save_;
  double save_seconds_ = 0;
};

}  // namespace shrike::detect
