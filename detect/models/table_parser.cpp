// Reads a layer table from YAML.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>

#include <shrike/core/error.h>
#include <shrike/data/text.h>
#include <shrike/data/yaml.h>
#include <shrike/detect/models/builtin_tables.h>
#include <shrike/detect/models/scalars.h>
#include <shrike/detect/models/table.h>

namespace shrike::detect {

namespace {

using data::Yaml;

constexpr Index kMaxAnchors = 32;   // of one level
constexpr Index kMaxInputs = 64;    // of one row
constexpr Index kMaxBlocks = 2000;  // the scaled repeats of all rows

struct Scale {
  std::string name;
  double depth;
  double width;
  Index max_channels;
};

// A table as far as its file and its bases go: no scale is chosen, and `from` is as written.
struct Draft {
  LayerTable table;
  std::vector<Scale> scales;
  Index anchor_count = 0;  // from `anchors: 3`, which leaves their sizes open
};

// Runs `read`, and puts the value's file and line in front of its error.
template <class Read>
auto located(const Yaml& value, const Read& read) {
  const std::string& word = value.as_text();
  try {
    return read(word);
  } catch (const Error& error) {
    value.fail(error.what());
  }
}

Index integer(const Yaml& value, std::string_view what, Index low, Index high) {
  return located(value,
                 [&](const std::string& word) { return parse_integer(word, what, low, high); });
}

double number(const Yaml& value, std::string_view what, double low, double high) {
  return located(value,
                 [&](const std::string& word) { return parse_number(word, what, low, high); });
}

double multiple(const Yaml& value, std::string_view what) { return number(value, what, 1e-3, 10); }

std::string argument_text(const Yaml& value) {
  if (value.is_null()) return "None";
  if (!value.is_list()) return value.as_text();
  return text("[", data::join(value.items(), ", ", argument_text), "]");
}

Row read_row(const Yaml& value) {
  if (!value.is_list() || value.items().size() != 4)
    value.fail("a row must be [from, repeats, module, args]");
  const std::vector<Yaml>& parts = value.items();
  Row row = {.repeats = integer(parts[1], "repeats", 1, kMaxRepeats),
             .module = parts[2].as_text(),
             .line = static_cast<int>(value.line())};
  for (const Yaml& source : parts[0].is_list() ? parts[0].items() : std::vector{parts[0]}) {
    row.from.push_back(integer(source, "from", -kMaxRows, kMaxRows));
  }
  if (row.from.empty() || std::ssize(row.from) > kMaxInputs)
    value.fail("a row needs from 1 to ", kMaxInputs, " inputs");
  for (const Yaml& argument : parts[3].items()) row.args.push_back(argument_text(argument));
  return row;
}

// Puts the rows in place of the backbone or the head.
void read_rows(const Yaml& value, LayerTable& table) {
  if (std::ssize(value.items()) > kMaxRows)
    value.fail("more than the limit of ", kMaxRows, " rows");
  std::vector<Row> rows;
  for (const Yaml& row : value.items()) rows.push_back(read_row(row));
  const auto neck = table.rows.begin() + table.backbone_rows;
  const bool backbone = value.key() == "backbone";
  const auto gap = backbone ? table.rows.erase(table.rows.begin(), neck)
                            : table.rows.erase(neck, table.rows.end());
  table.rows.insert(gap, rows.begin(), rows.end());
  if (backbone) table.backbone_rows = std::ssize(rows);
}

std::vector<Scale> read_scales(const Yaml& value) {
  std::vector<Scale> scales;
  for (const Yaml& entry : value.entries()) {
    const std::vector<Yaml>& parts = entry.items();
    if (parts.size() != 2 && parts.size() != 3)
      entry.fail("a scale must be [depth, width] or [depth, width, most channels]");
    const Index cap =
        parts.size() == 3 ? integer(parts[2], "most channels", 1, kMaxChannels) : kMaxChannels;
    scales.push_back({entry.key(), multiple(parts[0], "depth"), multiple(parts[1], "width"), cap});
  }
  return scales;
}

void read_anchors(const Yaml& value, Draft& draft) {
  draft.table.anchors.clear();
  draft.anchor_count =
      value.is_list() ? 0 : integer(value, "the number of anchors", 1, kMaxAnchors);
  if (!value.is_list()) return;
  for (const Yaml& level : value.items()) {
    const std::vector<Yaml>& sides = level.items();
    if (sides.empty() || sides.size() % 2 != 0 || std::ssize(sides) > 2 * kMaxAnchors) {
      level.fail("a level's anchors must be 1 to ", kMaxAnchors, " pairs of width and height");
    }
    const auto side = [&](std::size_t i) {
      return static_cast<float>(
          number(sides[i], "an anchor's side", kSmallestAnchor, kLargestAnchor));
    };
    std::vector<Anchor>& anchors = draft.table.anchors.emplace_back();
    for (std::size_t i = 0; i < sides.size(); i += 2) anchors.push_back({side(i), side(i + 1)});
  }
}

void read_setting(const Yaml& value, Draft& draft) {
  const std::string& key = value.key();
  LayerTable& table = draft.table;
  if (key == "backbone" || key == "head")
    read_rows(value, table);
  else if (key == "nc")
    table.classes = integer(value, key, 1, kMaxClasses);
  else if (key == "scales")
    draft.scales = read_scales(value);
  else if (key == "scale")
    table.scale = value.is_null() ? "" : value.as_text();
  else if (key == "depth_multiple")
    table.depth = multiple(value, key);
  else if (key == "width_multiple")
    table.width = multiple(value, key);
  else if (key == "max_channels")
    table.max_channels = integer(value, key, 1, kMaxChannels);
  else if (key == "activation")
    table.activation = located(value, parse_activation);
  else if (key == "reg_max")
    table.reg_max = integer(value, key, 2, kMaxRegMax);
  else if (key == "anchors")
    read_anchors(value, draft);
  else if (key == "fl_gamma")
    table.focal_gamma = number(value, key, 0, 100);
  else if (key == "ch" || key == "channels") {
    if (value.as_integer() != 3)
      value.fail("Shrike's models read 3 channels, not ", value.as_text());
  } else if (key != "base" && key != "replace" && key != "yaml_file") {
    value.fail(
        "unknown key '", key,
        "'; a layer table has nc, scales, scale, depth_multiple, width_multiple, "
        "max_channels, activation, reg_max, anchors, fl_gamma, base, replace, backbone and head");
  }
}

// `replace: {C2f: C2f_Faster}` changes a module or an argument in every row.
void replace_word(const Yaml& entry, std::vector<Row>& rows) {
  bool found = false;
  const auto replace = [&](std::string& word) {
    if (word != entry.key()) return;
    word = entry.as_text();
    found = true;
  };
  for (Row& row : rows) {
    replace(row.module);
    std::for_each(row.args.begin(), row.args.end(), replace);
  }
  if (!found) entry.fail("no row has '", entry.key(), "'");
}

Draft read_draft(
    const Yaml& document) {  // NOLINT(misc-no-recursion): only built-in tables are bases
  Draft draft;
  if (const Yaml* base = document.find("base")) {
    const auto found = builtin_tables().find(base->as_text());
    if (found == builtin_tables().end()) {
      base->fail("'", base->as_text(),
                 "' is not a built-in table; a base is named without its scale, as in yolov8");
    }
    draft = read_draft(Yaml::parse(found->second, base->as_text()));
    for (Row& row : draft.table.rows) row.line = 0;
  }
  for (const Yaml& entry : document.entries()) read_setting(entry, draft);
  for (const std::string_view key : {"depth_multiple", "width_multiple", "max_channels"}) {
    const Yaml* value = document.find(key);
    if (value != nullptr && !draft.scales.empty())
      value->fail("the table has scales, so it cannot also have ", key);
  }
  if (const Yaml* words = document.find("replace")) {
    if (words->entries().size() > 100) words->fail("more than 100 replacements");
    for (const Yaml& entry : words->entries()) replace_word(entry, draft.table.rows);
  }
  return draft;
}

// "s" for my-yolov8s-p2: the letter after the version, as Ultralytics' users name their files.
std::string scale_in_name(const std::string& name) {
  const std::size_t yolo = name.find("yolo");
  const std::size_t letter =
      yolo == std::string::npos ? yolo : name.find_first_not_of("v0123456789", yolo + 4);
  if (letter == std::string::npos ||
      std::isdigit(static_cast<unsigned char>(name[letter - 1])) == 0)
    return {};
  return name.substr(letter, 1);
}

void choose_scale(const std::vector<Scale>& scales, const std::string& asked, LayerTable& table) {
  if (scales.empty()) {
    require(asked.empty(), table.source, " has no scales to choose from");
    return;
  }
  const std::string stated = asked.empty() ? table.scale : asked;
  const std::string wanted = stated.empty() ? scale_in_name(table.name) : stated;
  auto chosen = std::find_if(scales.begin(), scales.end(),
                             [&](const Scale& scale) { return scale.name == wanted; });
  if (chosen == scales.end()) {
    require(stated.empty(), table.source, " has no scale '", stated, "'; it has ",
            data::join(scales, ", ", &Scale::name));
    chosen = scales.begin();
  }
  table.scale = chosen->name;
  table.depth = chosen->depth;
  table.width = chosen->width;
  table.max_channels = chosen->max_channels;
}

// A negative `from` counts back from its own row.
void resolve_inputs(LayerTable& table) {
  for (Index i = 0; i < std::ssize(table.rows); ++i) {
    for (Index& source : table.rows[i].from) {
      if (source >= i || source < -1 - i)
        table.fail_at(i, text("from ", source, " is not an earlier layer"));
      if (source < 0) source += i;
    }
  }
}

// Squares that double from level to level, until training fits them to the data.
Anchors starting_anchors(Index levels, Index count) {
  Anchors anchors(levels);
  for (Index i = 0; i < levels * count; ++i) {
    const float side =
        std::min(16 * std::exp2(static_cast<float>(i) / static_cast<float>(count)), 4096.0F);
    anchors[i / count].push_back({side, side});
  }
  return anchors;
}

// The last row is Detect with [nc], or with [nc, anchors] for YOLOv5's head.
void resolve_head(Index anchor_count, LayerTable& table) {
  const Index last = std::ssize(table.rows) - 1;
  Row& row = table.rows[last];
  if (row.module != kHeadModule)
    table.fail_at(last, text("the last row must be ", kHeadModule, ": Shrike only detects boxes"));
  if (!row.args.empty() && row.args[0] == std::to_string(table.classes)) row.args[0] = "nc";
  const bool anchored = row.args == std::vector<std::string>{"nc", "anchors"};
  if (row.repeats != 1 || (!anchored && row.args != std::vector<std::string>{"nc"})) {
    table.fail_at(last, "the head must have 1 repeat and the arguments [nc] or [nc, anchors]");
  }
  if (anchor_count > 0) table.anchors = starting_anchors(std::ssize(row.from), anchor_count);
  if (anchored && table.anchors.empty()) table.fail_at(last, "the table has no 'anchors'");
  if (!anchored) table.anchors.clear();
}

}  // namespace

LayerTable parse_table(std::string_view yaml, const std::string& source, const std::string& scale) {
  Draft draft = read_draft(Yaml::parse(yaml, source));
  LayerTable& table = draft.table;
  table.source = source;
  table.name = std::filesystem::path(source).stem().string();
  require(std::ssize(table.rows) > table.backbone_rows && table.backbone_rows > 0, source,
          ": a layer table needs rows under 'backbone' and 'head'");
  require(std::ssize(table.rows) <= kMaxRows, source, ": more than the limit of ", kMaxRows,
          " rows");
  choose_scale(draft.scales, scale, table);
  Index blocks = 0;
  for (const Row& row : table.rows) blocks += table.repeats_of(row);
  require(blocks <= kMaxBlocks, source, ": the repeats add up to ", blocks, "; the limit is ",
          kMaxBlocks);
  resolve_inputs(table);
  resolve_head(draft.anchor_count, table);
  return table;
}

}  // namespace shrike::detect
