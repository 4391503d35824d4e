#pragma once

#include <string>

#include <shrike/cli/command.h>
#include <shrike/cli/report.h>
#include <shrike/core/stopwatch.h>
#include <shrike/detect/train/train.h>

namespace shrike::cli {

/// "42s", "3m05s" or "2h10m".
std::string format_duration(double seconds);

/// "Time: 95.0% learning, 1.2% making batches, ...".
std::string format_shares(const detect::TimeSpent& spent);

/// Ctrl-C and SIGTERM, which are caught from the first question on. Until then there is nothing to
/// save, so they end the program at once.
class StopSignals {
 public:
  bool received();

 private:
  bool catching_ = false;
};

/// Shows a run on stderr: a line for each epoch and, on a terminal, a bar below them. Elsewhere a
/// long epoch gets a line now and then. It stops the run after Ctrl-C or SIGTERM.
class TrainProgress : public detect::TrainObserver {
 public:
  /// `columns` is the terminal's width, or 0 if there is none.
  TrainProgress(const Console& console, int columns) : console_(console), columns_(columns) {}
  ~TrainProgress() override { erase_bar(); }
  TrainProgress(const TrainProgress&) = delete;
  TrainProgress& operator=(const TrainProgress&) = delete;

  void note(const std::string& message) override;
  void warn(const std::string& message) override;
  void step_done(const detect::TrainStatus& status) override;
  void epoch_done(const detect::TrainStatus& status, const detect::Metrics* metrics) override;
  void show(const detect::RunView& run) override { report_.refresh(run, *this); }
  bool should_stop() override { return signals_.received(); }

 private:
  /// The losses, the speed and the time left.
  std::string figures(const detect::TrainStatus& status) const;
  void draw_bar(const detect::TrainStatus& status);
  void erase_bar();

  const Console& console_;
  int columns_;
  RunReport report_;
  StopSignals signals_;
  Index bar_width_ = 30;
  bool bar_is_shown_ = false;
  Stopwatch since_shown_;

  // Speeds count from the end of the first step, which also allocates memory.
  std::optional<detect::TrainStatus> first_;
  Stopwatch since_first_;
};

}  // namespace shrike::cli
