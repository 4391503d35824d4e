#include <shrike/detect/models/table.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <span>

#include <shrike/core/error.h>
#include <shrike/core/system.h>
#include <shrike/data/text.h>
#include <shrike/data/yaml.h>
#include <shrike/detect/models/builtin_tables.h>
#include <shrike/detect/models/scalars.h>

namespace shrike::detect {

namespace {

using data::Yaml;

// A file without a `scale` of its own, such as yolov8.yaml, is a family: one model for each scale.
std::vector<std::string> scales_of_family(std::string_view yaml) {
  const Yaml document = Yaml::parse(yaml, "a built-in table");
  std::vector<std::string> scales;
  if (document.find("scales") == nullptr || document.find("scale") != nullptr) return scales;
  for (const Yaml& scale : document.at("scales").entries()) scales.push_back(scale.key());
  return scales;
}

std::optional<LayerTable> find_builtin(const std::string& name, const std::string& scale) {
  for (const auto& [stem, yaml] : builtin_tables()) {
    if (!name.starts_with(stem)) continue;
    const std::vector<std::string> family = scales_of_family(yaml);
    const std::string suffix = name.substr(stem.size());
    if (!suffix.empty() && std::count(family.begin(), family.end(), suffix) == 0) continue;
    require(suffix.empty() || scale.empty() || scale == suffix, name, " already has the scale ",
            suffix, "; for scale ", scale, " use ", stem, scale);
    LayerTable table = parse_table(yaml, text(stem, ".yaml"), suffix.empty() ? scale : suffix);
    if (!family.empty()) table.name += table.scale;
    return table;
  }
  return std::nullopt;
}

// A JSON list of show(item) for each item.
template <class Items, class Show>
std::string json_list(const Items& items, const Show& show) {
  return text("[", data::join(items, ",", show), "]");
}

std::string row_to_json(const Row& row) {
  return fmt::format("[{},{},{},{}]",
                     json_list(row.from, [](Index i) { return std::to_string(i); }), row.repeats,
                     data::yaml_quote(row.module), json_list(row.args, data::yaml_quote));
}

std::string anchors_to_json(const std::vector<Anchor>& level) {
  return json_list(level, [](const Anchor& anchor) {
    return fmt::format("{},{}", anchor.width, anchor.height);
  });
}

}  // namespace

Index LayerTable::repeats_of(const Row& row) const {
  if (row.repeats == 1) return 1;
  return std::max<Index>(std::lrint(static_cast<double>(row.repeats) * depth), 1);  // ties to even
}

void LayerTable::fail_at(Index row, std::string_view cause) const {
  const int line = rows[row].line;
  fail(source, line > 0 ? text(":", line) : "", ": layer ", row, " (", rows[row].module,
       "): ", cause);
}

std::string table_to_json(const LayerTable& table) {
  std::vector<Row> rows = table.rows;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::replace(rows[i].from.begin(), rows[i].from.end(), Row::kImage, -1 - i);  // counted back
  }
  const auto neck = rows.begin() + table.backbone_rows;
  return fmt::format(
      R"({{"nc":{},"scale":{},"depth_multiple":{},"width_multiple":{},"max_channels":{},)"
      R"("activation":"{}","reg_max":{},"anchors":{},"fl_gamma":{},"backbone":{},"head":{}}})",
      table.classes, data::yaml_quote(table.scale), table.depth, table.width, table.max_channels,
      activation_name(table.activation), table.reg_max, json_list(table.anchors, anchors_to_json),
      table.focal_gamma, json_list(std::span(rows.begin(), neck), row_to_json),
      json_list(std::span(neck, rows.end()), row_to_json));
}

LayerTable load_table(const std::string& name_or_file, const std::string& scale) {
  if (auto table = find_builtin(name_or_file, scale)) return *table;
  const std::filesystem::path path = name_or_file;
  require(path.extension() != ".pt" && path.extension() != ".safetensors", name_or_file,
          " holds weights, but a model's name or a YAML layer table is wanted here");
  std::error_code unreadable;
  if (std::filesystem::exists(path, unreadable) || path.has_parent_path()) {
    return parse_table(read_file(path, Yaml::kMaxBytes + 1), name_or_file, scale);
  }
  // Ultralytics' users write yolov8n.yaml for the built-in model.
  if (auto table = find_builtin(path.stem().string(), scale); table && path.extension() == ".yaml")
    return *table;
  fail("'", name_or_file, "' is neither a file nor a built-in model; those are ",
       data::join(builtin_models(), ", "));
}

std::vector<std::string> builtin_models() {
  std::vector<std::string> names;
  for (const auto& [stem, yaml] : builtin_tables()) {
    const std::vector<std::string> family = scales_of_family(yaml);
    if (family.empty()) names.emplace_back(stem);
    for (const std::string& scale : family) names.push_back(text(stem, scale));
  }
  return names;
}

}  // namespace shrike::detect
