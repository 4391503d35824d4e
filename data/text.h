#pragma once

// Small text files as people save them.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/core/parallel.h>

namespace shrike::data {

/// For a file of labels, or a list of images or names.
inline constexpr std::size_t kMaxTextMegabytes = 256;
/// For a COCO file. This is what simdjson can address.
inline constexpr std::size_t kMaxJsonMegabytes = 4095;

/// A UTF-8 file without its byte-order mark. Throws on UTF-16 and other binary files.
std::string read_text(const std::filesystem::path& file, std::size_t megabytes = kMaxTextMegabytes);

struct Line {
  Index number = 0;  // from 1
  std::string_view text;
};

/// The lines that are not blank, trimmed. They may end in LF, CRLF or CR.
std::vector<Line> lines_of(std::string_view content);
void for_each_line(std::string_view content, FunctionRef<void(const Line&)> use);

std::string_view trimmed(std::string_view value);
/// Changes ASCII letters only.
std::string lower_case(std::string_view value);
std::string replaced(std::string_view value, char old, std::string_view with);
bool is_utf8(std::string_view value);
/// The characters of UTF-8 text, or nothing if it is not valid.
std::optional<std::u32string> code_points(std::string_view value);

/// show(item) for each of the items, with the separator between them.
template <class Items, class Show = std::identity>
std::string join(const Items& items, std::string_view separator, const Show& show = {}) {
  std::string joined;
  std::string_view gap;
  for (const auto& item : items) {
    joined.append(gap).append(std::invoke(show, item));
    gap = separator;
  }
  return joined;
}

/// The whole text as a number, under any locale: 1, +1.0, 5e-1, but also nan and inf.
std::optional<double> parse_number(std::string_view value);

/// The numbers of a row, separated by commas (a last one is allowed), or else by blanks.
/// Throws, naming the cause but not the file, on anything else, such as decimal commas.
std::vector<double> parse_row(std::string_view row);

/// One field of a CSV row, quoted if need be. Text that a spreadsheet would run as a formula gets
/// an apostrophe in front.
std::string csv_field(std::string_view value);

}  // namespace shrike::data
