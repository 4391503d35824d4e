#pragma once

// The two protocols behind evaluate().

#include <span>
#include <string_view>
#include <vector>

#include <shrike/detect/eval/evaluate.h>

namespace shrike::detect {

inline constexpr Index kCocoCap = 100;      // detections of one class in one image
inline constexpr Index kVisDroneCap = 500;  // detections in one image

/// Both fill in `metrics`, whose classes have only their names so far.
void evaluate_coco(const std::vector<data::Sample>& samples, const Results& results,
                   Metrics& metrics);
void evaluate_visdrone(const std::vector<data::Sample>& samples, const Results& results,
                       Metrics& metrics);

/// Adds one image's objects, given by their labels, to the counts of their classes.
/// Returns how many it has of each class that occurs.
std::vector<Index> count_image(std::vector<int> labels, std::vector<ClassMetrics>& classes);

/// Warns of the objects that no detector could find, because some of the `counts` exceed a cap.
void warn_of_cap(std::span<const Index> counts, Index cap, std::string_view cap_name,
                 Metrics& metrics);

}  // namespace shrike::detect
