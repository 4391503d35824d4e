#pragma once

#include <shrike/cli/command.h>
#include <shrike/detect/eval/evaluate.h>

namespace shrike::cli {

/// The object that `val --json` prints.
Json metrics_json(const detect::Metrics& metrics);

/// A row of a COCO results file. The names are for datasets that number things in another way.
Json coco_row(const Json& image_id, const std::filesystem::path& image, Index category_id,
              const std::string& category, const detect::Result& result);

/// The warnings, and the JSON or the table, as the console asks.
void print_metrics(const Console& console, const detect::Metrics& metrics);

}  // namespace shrike::cli
