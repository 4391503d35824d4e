#include <shrike/cli/progress.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <shrike/core/system.h>

namespace shrike::cli {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kSecondsBetweenLines = 30;

std::string epoch_of(const detect::TrainStatus& status) {
  const std::string last = text(static_cast<Index>(std::ceil(status.length)));
  return fmt::format("epoch {:>{}}/{}", status.epoch, last.size(), last);
}

}  // namespace

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string format_shares(const detect::TimeSpent& spent) {
  const auto [setup, images, learning, validation, saving] = spent;
  const double percent = (setup + images + learning + validation + saving) / 100;
  return fmt::format(
      "Time: {:.1f}% learning, {:.1f}% making batches, {:.1f}% validating, {:.1f}% saving, {:.1f}% "
      "setting up.",
      learning / percent, images / percent, validation / percent, saving / percent,
      setup / percent);
}

bool StopSignals::received() {
  if (!std::exchange(catching_, true)) catch_stop_signals();
  return stop_requested();
}

void TrainProgress::note(const std::string& message) {
  erase_bar();
  console_.note(message);
  since_shown_ = {};
}

void TrainProgress::warn(const std::string& message) {
  erase_bar();
  console_.warn(message);
}

void TrainProgress::step_done(const detect::TrainStatus& status) {
  if (!first_) {
    first_ = status;
    since_first_ = {};
  } else if (columns_ > 0) {
    if (!bar_is_shown_ || since_shown_.seconds() > kSecondsBetweenBars) draw_bar(status);
  } else if (since_shown_.seconds() > kSecondsBetweenLines) {
    note(fmt::format("{}  batch {}/{}  {}", epoch_of(status), status.batch, status.batches,
                     figures(status)));
  }
}

void TrainProgress::epoch_done(const detect::TrainStatus& status, const detect::Metrics* metrics) {
  std::string line = epoch_of(status) + "  " + figures(status);
  if (metrics != nullptr && metrics->ap != detect::kUndefined) {
    line += fmt::format("  AP50 {:.3f}  AP {:.3f}", metrics->ap50, metrics->ap);
  }
  note(line);
}

std::string TrainProgress::figures(const detect::TrainStatus& status) const {
  std::string line;
  for (std::size_t i = 0; i < status.losses.size(); ++i) {
    line += fmt::format("{}{} {:#.4g}", i > 0 ? "  " : "", status.loss_names[i], status.losses[i]);
  }
  if (!first_ || status.images == first_->images) return line;
  const double seconds = since_first_.seconds();
  // A timed run revises its length, so its progress can stall.
  const double done = std::max(status.progress - first_->progress, 1e-9);
  return line + fmt::format("  {:.1f} img/s  {} left",
                            static_cast<double>(status.images - first_->images) / seconds,
                            format_duration(seconds / done * (1 - status.progress)));
}

void TrainProgress::draw_bar(const detect::TrainStatus& status) {
  const std::string left = epoch_of(status);
  const std::string right = figures(status);
  // It only ever shrinks, or it would jitter with the width of the figures.
  const Index room = columns_ - std::ssize(left) - std::ssize(right) - 5;
  bar_width_ = std::clamp<Index>(room, 5, bar_width_);
  const std::string done(std::lround(status.progress * static_cast<double>(bar_width_)), '#');
  // A line that wrapped could not be drawn over.
  const std::string line = fmt::format("{} [{:-<{}}] {}", left, done, bar_width_, right);
  console_.err << '\r' << line.substr(0, columns_ - 1) << "\x1b[K" << std::flush;
  bar_is_shown_ = true;
  since_shown_ = {};
}

void TrainProgress::erase_bar() {
  if (bar_is_shown_) console_.err << "\r\x1b[K" << std::flush;
  bar_is_shown_ = false;
}

}  // namespace shrike::cli
