#pragma once

// report.html, of a training run and of `val`.

#include <optional>
#include <string>
#include <vector>

#include <shrike/cli/json.h>
#include <shrike/core/stopwatch.h>
#include <shrike/detect/eval/evaluate.h>
#include <shrike/detect/train/observer.h>

namespace shrike::cli {

/// The page for one validation. `command` has the words after "shrike" that repeat it.
std::string validation_report(const detect::Model& model, const data::Split& split,
                              const detect::Results& results, const detect::Metrics& metrics,
                              const std::vector<std::string>& command);

/// Keeps a run's report up to date. The clock decides when it is written, never what it says, so
/// equal runs end with equal reports.
class RunReport {
 public:
  /// Writes the report if the run is over, or if that keeps its cost within a hundredth of the time
  /// so far. A failure is only a warning to `observer`: it must not end the training.
  void refresh(const detect::RunView& run, detect::TrainObserver& observer);

 private:
  std::string page(const detect::RunView& run);

  Stopwatch clock_;
  double spent_seconds_ = 0;

  // The parts with pictures are kept while they hold.
  std::optional<Json> batch_;
  Json validation_;
  Index validated_epoch_ = 0;
};

}  // namespace shrike::cli
