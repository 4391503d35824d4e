#include <shrike/cli/metrics_output.h>

#include <fmt/core.h>

#include <shrike/cli/text_table.h>

namespace shrike::cli {
namespace {

using detect::ClassMetrics;
using detect::Metrics;

std::string cell(double figure) {
  return figure == detect::kUndefined ? "-" : fmt::format("{:.3f}", figure);
}

/// A row for each class and one for all.
TextTable class_table(const Metrics& metrics) {
  TextTable table{"<>>>>>>>",
                  {{"class", "images", "objects", "precision", "recall", "AP50", "AP75", "AP"}}};
  const auto add_row = [&](const std::string& name, Index objects, const auto& figures) {
    table.rows.push_back({name, text(figures.images), text(objects), cell(figures.precision),
                          cell(figures.recall), cell(figures.ap50), cell(figures.ap75),
                          cell(figures.ap)});
  };
  Index objects = 0;
  for (const ClassMetrics& c : metrics.classes) {
    add_row(c.name, c.objects, c);
    objects += c.objects;
  }
  add_row("all", objects, metrics);
  return table;
}

}  // namespace

Json metrics_json(const Metrics& metrics) {
  Json classes = Json::array();
  for (const ClassMetrics& c : metrics.classes) {
    classes.push(Json::object({{"name", c.name},
                               {"images", c.images},
                               {"objects", c.objects},
                               {"ap", c.ap},
                               {"ap50", c.ap50},
                               {"ap75", c.ap75},
                               {"precision", c.precision},
                               {"recall", c.recall}}));
  }
  Json json = Json::object();
  for (const auto& [name, value] : metrics.figures()) json.add(name, value);
  return json.add("precision", metrics.precision)
      .add("recall", metrics.recall)
      .add("confidence", metrics.confidence)
      .add("protocol", metrics.protocol == detect::Protocol::coco ? "coco" : "visdrone")
      .add("images", metrics.images)
      .add("classes", classes)
      .add("warnings", metrics.warnings);
}

Json coco_row(const Json& image_id, const std::filesystem::path& image, Index category_id,
              const std::string& category, const detect::Result& result) {
  return Json::object({{"image_id", image_id},
                       {"file_name", image.generic_string()},
                       {"category_id", category_id},
                       {"category_name", category},
                       {"bbox", Json::array({result.x, result.y, result.width, result.height})},
                       {"score", result.score}});
}

void print_metrics(const Console& console, const Metrics& metrics) {
  for (const std::string& warning : metrics.warnings) console.warn(warning);
  if (console.json) return console.print(metrics_json(metrics));
  console.out << class_table(metrics).for_terminal()
              << fmt::format("Precision and recall are at confidence {:.3g}, where F1 is best.\n",
                             metrics.confidence);
  std::string_view family;  // AP on one line, AR on the next
  for (const auto& [name, value] : metrics.figures()) {
    console.out << (name.substr(0, 2) == family ? "  " : "\n") << name << ' ' << cell(value);
    family = name.substr(0, 2);
  }
  console.out << '\n';
}

}  // namespace shrike::cli
