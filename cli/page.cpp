#include <shrike/cli/page.h>

#include <yaml-cpp/binary.h>

#include <cmath>

#include <shrike/core/error.h>
#include <shrike/data/codecs/codec.h>
#include <shrike/data/text.h>

namespace shrike::cli {

namespace {

/// The file that a line names in the first of its attributes.
std::string_view linked_name(std::string_view line) {
  line.remove_prefix(line.find('"') + 1);
  return line.substr(0, line.find('"'));
}

}  // namespace

std::string render_page(std::string_view name, const Json& data) {
  std::string page;
  for (const auto& [number, line] : data::lines_of(page_source(name))) {
    if (line.starts_with("<!--#include ")) {
      page += render_page(linked_name(line), data);
    } else if (line.starts_with("<link href=")) {
      page += text("<style>\n", page_source(linked_name(line)), "</style>");
    } else if (line.starts_with("<script src=")) {
      page += text("<script>\n", page_source(linked_name(line)), "</script>");
    } else if (line.starts_with("<script id=\"data\"")) {
      // Only a "<" could end the element early, and JSON has none outside its strings.
      page += text(line.substr(0, line.find('>') + 1), data::replaced(data.str(), '<', "\\u003c"),
                   "</script>");
    } else {
      page += line;
    }
    page += '\n';
  }
  return page;
}

std::string base64(std::span<const std::uint8_t> bytes) {
  return YAML::EncodeBase64(bytes.data(), bytes.size());
}

Json picture_json(const data::Image& image) {
  const std::string jpeg = data::encode_jpeg(image);
  const std::string digits =
      base64({reinterpret_cast<const std::uint8_t*>(jpeg.data()), jpeg.size()});
  return Json::object({{"url", "data:image/jpeg;base64," + digits},
                       {"width", image.width},
                       {"height", image.height}});
}

Json box_json(const data::Box& box) {
  Json corners = Json::array();
  for (const double x : {box.x1, box.y1, box.x2, box.y2}) corners.push(std::round(10 * x) / 10);
  return corners;
}

Json rounded_json(const std::vector<double>& values) {
  Json list = Json::array();
  for (const double value : values) list.push(std::round(1e4 * value) / 1e4);
  return list;
}

Json history_json(const detect::History& history) {
  Json columns = Json::object();
  for (const auto& [name, values] : history.columns) columns.add(name, values);
  return columns;
}

}  // namespace shrike::cli
