#include <shrike/detect/train/pace.h>

#include <algorithm>
#include <cmath>

#include <shrike/nn/schedule.h>

namespace shrike::detect {
namespace {

/// How much of each new value an exponential average takes in, if it is to remember about `horizon`
/// steps.
double uptake(double horizon) { return 1 / std::max(horizon, 1.0); }

constexpr double kGrowing = 0.75;  // the share of a run in which the images grow

/// The side of the images as a share of imgsz. Below 128 pixels too little would be left to see.
double size_at(const TrainSettings& settings, double progress) {
  const double least = 128 / static_cast<double>(settings.imgsz.value());
  const double start = std::min(std::max(settings.start_size.value(), least), 1.0);
  return std::lerp(start, 1.0, std::min(progress / kGrowing, 1.0));
}

}  // namespace

Pace pace_at(const TrainSettings& settings, double epochs, double length, Index steps) {
  const double progress = std::min(epochs / length, 1.0);
  const nn::Schedule schedule{
      .warmup = settings.warmup_epochs.share_of(length),
      .hold = std::min(settings.hold.share_of(length), 1.0),
      .final_factor = settings.lrf,
      .decay = settings.cos_lr ? nn::Schedule::Decay::cosine : nn::Schedule::Decay::linear};
  const double cold = 1 - schedule.warmed(progress);
  const double momentum = settings.momentum.value();

  Pace pace;
  pace.learning_rate = settings.lr0.value() * schedule.factor(progress);
  pace.bias_learning_rate = pace.learning_rate + cold * settings.warmup_bias_lr;
  pace.momentum =
      settings.optimizer == "sgd" ? std::lerp(momentum, settings.warmup_momentum, cold) : momentum;
  pace.stage = {progress < 1 - settings.close_mosaic.share_of(length), size_at(settings, progress)};

  // Both averages look back over a share of the steps so far. With a fixed horizon, a short run
  // would end on weights and statistics that still remember their starting values.
  constexpr double kNormShare = 0.1;
  const auto so_far = static_cast<double>(steps + 1);
  pace.average_decay = 1 - uptake(std::min(settings.average.share_of(length), 1.0) * so_far);
  pace.norm_momentum =
      settings.bn_momentum == 0 ? 0 : std::max(settings.bn_momentum, uptake(kNormShare * so_far));
  return pace;
}

// The integral of size^2. The mean square along a line from a to b is (a^2 + a b + b^2) / 3.
double share_of_work(const TrainSettings& settings, double progress) {
  const auto work_until = [&](double end) {
    const double a = size_at(settings, 0);
    const double b = size_at(settings, end);
    return std::min(end, kGrowing) * (a * a + a * b + b * b) / 3 + std::max(end - kGrowing, 0.0);
  };
  return work_until(progress) / work_until(1);
}

double validation_cost(const TrainSettings& settings, Index train_images,
                       const std::vector<data::Sample>& val) {
  // In the time of training on one image. Saving, like training, grows with the model.
  constexpr double kForwardPass = 0.4;
  constexpr double kSavingAt640 = 3;
  constexpr double kTileOverlap = 1.5;
  const auto tile = static_cast<double>(settings.tile);
  double passes = 0;
  for (const data::Sample& sample : val) {
    passes += 1;
    if (tile > 0)
      passes += kTileOverlap * static_cast<double>(sample.width * sample.height) / (tile * tile);
  }
  const double saving =
      kSavingAt640 * std::pow(640 / static_cast<double>(settings.imgsz.value()), 2);
  return (kForwardPass * passes + saving) / static_cast<double>(train_images);
}

Index validation_period(const TrainSettings& settings, double cost) {
  constexpr double kShareOfRun = 0.05;
  const auto affordable = static_cast<Index>(std::ceil(cost / kShareOfRun));
  return settings.val_period.value_or(
      settings.patience > 0 ? std::min(affordable, settings.patience) : affordable);
}

}  // namespace shrike::detect
