#pragma once

#include <array>
#include <string>
#include <string_view>

#include <shrike/detect/eval/metrics.h>
#include <shrike/detect/loss/loss.h>

namespace shrike::detect {

/// Where a run stands.
struct TrainStatus {
  Index epoch = 0;    // from 1
  double length = 0;  // of the run in epochs; an estimate if a time limits it
  Index batch = 0;    // done in this epoch
  Index batches = 0;
  Index images = 0;     // learnt from since the run was started or resumed
  double progress = 0;  // the share of the work that is done
  double learning_rate = 0;
  std::array<std::string_view, 3> loss_names;
  LossTerms losses{};  // means over this epoch so far
};

struct RunView;  // in run_view.h

/// Hears from a run, on the thread that started it. By default it ignores everything.
class TrainObserver {
 public:
  virtual ~TrainObserver() = default;

  virtual void note(const std::string& /*message*/) {}
  virtual void warn(const std::string& /*message*/) {}
  virtual void step_done(const TrainStatus& /*status*/) {}
  /// `metrics` is null after an epoch that was not validated.
  virtual void epoch_done(const TrainStatus& /*status*/, const Metrics* /*metrics*/) {}
  /// Told when the run starts, after saves and when it is over.
  virtual void show(const RunView& /*run*/) {}

  /// Asked between steps. If it says yes, the run saves and returns, and can be resumed.
  virtual bool should_stop() { return false; }
};

}  // namespace shrike::detect
