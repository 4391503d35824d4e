#pragma once

// What a detector gets wrong when it is used at the confidence of its best F1. A box is right if it
// finds an object of its class with an IoU of 0.5 or more, exactly as the protocol counts it. The
// kinds of error follow TIDE (Bolya et al., 2020).

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include <shrike/detect/eval/evaluate.h>

namespace shrike::detect {

/// A wrong box is of the first kind that fits.
enum class Finding : std::uint8_t {
  correct,
  duplicate,     // IoU >= 0.5 with an object of its class that a better box has found
  wrong_class,   // IoU >= 0.5 with an object of another class
  badly_placed,  // IoU >= 0.1 with an object of its class
  background,
  missed,  // an object that no box has found, or tried to as wrong_class or badly_placed
};

inline constexpr std::array<std::string_view, 6> kFindingNames = {
    "correct", "duplicate", "wrong_class", "badly_placed", "background", "missed"};

/// How often each Finding occurs.
using FindingCounts = std::array<Index, kFindingNames.size()>;

/// The class of a box without an object, and of an object without a box.
inline constexpr int kNothing = -1;

struct ImageReview {
  struct Prediction {
    Result result;
    Finding finding = Finding::correct;
    int true_label = kNothing;  // of the object that it is paired with
  };
  struct Truth {
    data::LabelledBox object;
    Finding finding = Finding::missed;  // or that of the box that found it or tried to
  };

  Index sample = 0;
  std::vector<Prediction> predictions;  // by falling score, without those that the protocol excuses
  std::vector<Truth> truths;            // those that count towards recall

  /// Wrong boxes and missed objects.
  Index mistakes() const;
};

struct Review {
  /// By class: of the box or, for `missed`, of the object.
  std::vector<FindingCounts> counts;
  /// By (true class, predicted class). Each object and each box is counted once: an object pairs
  /// with the box that found it, or else with the best wrong_class box, or else with kNothing.
  std::map<std::pair<int, int>, Index> confusion;
  /// The images with the most mistakes, worst first. None is free of them.
  std::vector<ImageReview> worst;
};

/// `metrics` must be what evaluate() gives for these samples and results.
Review review(const std::vector<data::Sample>& samples, const Results& results,
              const Metrics& metrics, Index worst_images);

}  // namespace shrike::detect
