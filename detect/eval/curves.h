#pragma once

// From the verdicts on single detections to precision and recall.

#include <array>
#include <limits>
#include <vector>

#include <shrike/detect/eval/matching.h>

namespace shrike::detect {

/// Each protocol judges a detection four times: COCO by range of areas, VisDrone by cap.
/// Variant 0 is the widest, and gives the headline figures.
inline constexpr int kVariants = 4;

struct Outcome {
  double score = 0;
  int label = 0;
  int rank = 0;  // for COCO: among those of its class in its image
  std::array<Verdict, kVariants> verdicts;
};

using Outcomes = std::vector<Outcome>;

/// Regroups the images' outcomes by class, by falling score; ties keep their order.
std::vector<Outcomes> rank_by_class(const std::vector<Outcomes>& images, Index classes);

/// Entry k is the best precision at any cut of the ranking that keeps more than k hits, so there
/// is an entry for each hit: the precision at recall (k + 1) / objects.
using Envelope = std::vector<double>;
std::array<Envelope, kThresholds> precision_envelopes(const Outcomes& ranked, int variant);

/// The envelope at the recalls 0, 0.01, ..., 1; it is 0 where it does not reach.
std::vector<double> at_recall_points(const Envelope& envelope, Index objects);

/// Recall, averaged over the thresholds, of the detections whose rank is under `cap`.
double mean_recall(const Outcomes& ranked, int variant, Index objects,
                   int cap = std::numeric_limits<int>::max());

/// One value for each IoU threshold.
using PerThreshold = std::array<double, kThresholds>;
double mean_of(const PerThreshold& values);

/// A weighted mean that leaves out kUndefined, and is kUndefined if nothing is left.
class Mean {
 public:
  void add(double value, double weight = 1) {
    if (value == kUndefined) return;
    sum_ += weight * value;
    weights_ += weight;
  }
  double value() const { return weights_ > 0 ? sum_ / weights_ : kUndefined; }

 private:
  double sum_ = 0;
  double weights_ = 0;
};

/// Fills in the confidence of the best mean F1, precision and recall there, and the classes'
/// curves. Their counts of objects must be known.
void find_best_f1(const std::vector<Outcomes>& ranked, Metrics& metrics);

}  // namespace shrike::detect
