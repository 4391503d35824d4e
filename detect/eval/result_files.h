#pragma once

// Detections in the files that challenges and other tools use.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/detect/eval/evaluate.h>

namespace shrike::detect {

struct StoredResults {
  Results results;
  std::vector<std::string> warnings;

  /// Adds a warning that counts the results with a negative label, if there are any.
  void warn_of_unknown_classes();
};

/// Reads a list of {"image_id", "category_id", "bbox", "score"}. Where a row also has a "file_name"
/// or a "category_name", the name decides, as it does not depend on how a dataset is numbered.
/// An unknown image is an error; rows of an unknown category are counted and not scored.
StoredResults read_coco_results(const std::filesystem::path& path, const data::Dataset& dataset,
                                const data::Split& split);

/// The id that COCO's custom gives an image: 139 for the stem "000139".
std::optional<std::int64_t> number_in_stem(std::string_view stem);

/// Reads <stem>.txt for each image: rows of left, top, width, height, score, category, ...
StoredResults read_visdrone_results(const std::filesystem::path& folder,
                                    const data::Dataset& dataset, const data::Split& split);

/// Each class's number in VisDrone's files: by name if all are VisDrone's, or else 1, 2, ...
std::vector<int> visdrone_categories(const std::vector<std::string>& names);

/// One image's file for the VisDrone challenge.
std::string visdrone_rows(const std::vector<Detection>& boxes, const std::vector<int>& categories);

/// One image's YOLO label file.
std::string yolo_rows(const std::vector<Detection>& boxes, Index width, Index height);

}  // namespace shrike::detect
