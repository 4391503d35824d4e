#pragma once

// What changes in the course of a run. Time is counted in epochs, with fractions, so the same rules
// serve a run of fixed length and one whose length follows from the clock.

#include <vector>

#include <shrike/data/loader.h>
#include <shrike/detect/train/settings.h>

namespace shrike::detect {

/// The values for one optimiser step.
struct Pace {
  double learning_rate = 0;
  double bias_learning_rate = 0;
  double momentum = 0;
  double norm_momentum = 0;  // of the batch norms' running statistics
  double average_decay = 0;
  data::Stage stage;
};

/// For the step whose middle lies `epochs` into a run of `length` epochs, after `steps` others.
/// The settings must be completed().
Pace pace_at(const TrainSettings& settings, double epochs, double length, Index steps);

/// The share of a run's pixels that have been shown after this share of its epochs.
double share_of_work(const TrainSettings& settings, double progress);

/// An estimate of the time that validating and saving take, in epochs. It reads no clock, so that
/// equal runs validate at equal moments.
double validation_cost(const TrainSettings& settings, Index train_images,
                       const std::vector<data::Sample>& val);

/// Epochs from one validation to the next: as set, or else enough to keep `cost` a small share.
Index validation_period(const TrainSettings& settings, double cost);

}  // namespace shrike::detect
