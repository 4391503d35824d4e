#include <shrike/cli/page.h>

#include <yaml-cpp/binary.h>

#include <cmath>

#include <shrike/core/error.h>
#include <shrike/data/codecs/codec.h>
#include <shrike/data/files.h>
#include <shrike/data/text.h>

namespace shrike::cli {

namespace fs = std::filesystem;

namespace {

std::string replaced(std::string_view value, char old, std::string_view with) {
  std::string result;
  for (const char c : value) c == old ? result += with : result += c;
  return result;
}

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
      page += text(line.substr(0, line.find('>') + 1), replaced(data.str(), '<', "\\u003c"),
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

std::string command_line(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_";
  std::string line = "shrike";
  for (const std::string& word : words) {
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    line += plain ? text(' ', word) : text(" '", replaced(word, '\'', "'\\''"), '\'');
  }
  return line;
}

void require_free_folder(const fs::path& folder) {
  require(!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder)),
          folder.string(), " exists and is not an empty folder; choose another --out");
}

fs::path claim_folder(const fs::path& wanted, const fs::path& base) {
  if (!wanted.empty()) {
    data::create_empty_folder(wanted);
    return wanted;
  }
  // Of two processes that want one name, only one makes the folder.
  std::error_code problem;
  while (!problem) {
    fs::path folder = data::first_unused(base);
    if (fs::create_directories(folder, problem)) return folder;
  }
  fail(base.string(), ": cannot make this folder: ", problem.message());
}

}  // namespace shrike::cli
