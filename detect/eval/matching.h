#pragma once

// Which detection found which object: the part that the COCO and VisDrone protocols share.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <shrike/core/parallel.h>
#include <shrike/detect/eval/evaluate.h>

namespace shrike::detect {

inline constexpr int kThresholds = 10;
inline constexpr int kAt50 = 0;
inline constexpr int kAt75 = 5;

/// The least IoU of a match: 0.5, 0.55, ..., 0.95, as the protocol's own arithmetic rounds them.
using Thresholds = std::array<double, kThresholds>;
Thresholds thresholds_in_steps_of(double step);

/// What became of a detection; bit t stands for threshold t. Neither bit set: a false alarm.
struct Verdict {
  static constexpr std::uint16_t kAlways = (1U << kThresholds) - 1;

  std::uint16_t hit = 0;
  std::uint16_t ignored = kAlways;  // until it has been judged

  bool operator==(const Verdict&) const = default;
};

using Truths = std::span<const data::Object* const>;
using Ranking = std::span<const Result* const>;  // by falling score, ties in file order

/// Calls `visit` for each class that has results in one image. A truth of no particular class is
/// among those of every class.
void for_each_class(const std::vector<data::Object>& objects, std::span<const Result> results,
                    FunctionRef<void(Truths, Ranking)> visit);

/// Matches the detections of one class in one image with its truths.
class Matcher {
 public:
  Matcher(Truths truths, Ranking ranking, const Thresholds& thresholds);

  /// At each threshold, each detection in turn takes the free truth that it overlaps most, the
  /// later of equals. It turns to a truth that is not `wanted` only if no wanted one will do, and
  /// is then ignored. A crowd stays free however often it is taken.
  std::vector<Verdict> judge(FunctionRef<bool(const data::Object&)> wanted) const;

 private:
  struct Pair {
    Index detection;
    Index truth;
    double overlap;
    unsigned passed;  // a bit for each threshold that the overlap reaches
  };

  Truths truths_;
  Index detections_;
  std::vector<Pair> pairs_;  // those that pass the lowest threshold: by detection, best first
};

}  // namespace shrike::detect
