#pragma once

#include <vector>

#include <shrike/detect/eval/evaluate.h>

namespace shrike::detect {

/// The parts of a VisDrone image that nobody labelled, in the toolkit's whole pixels.
class IgnoredRegions {
 public:
  explicit IgnoredRegions(const data::Sample& sample);

  /// Whether the regions cover half of this box or more.
  bool hide(double x, double y, double width, double height) const;

 private:
  std::vector<data::Box> pieces_;  // the union of the regions, cut so that no two overlap
};

/// Takes out what VisDrone's toolkit does not look at: whatever the sample's regions hide, and the
/// objects without a class. Unlike the regions, "others" excuse no detection.
void drop_ignored(const data::Sample& sample, std::vector<data::Object>& objects,
                  std::vector<Result>& results);

}  // namespace shrike::detect
