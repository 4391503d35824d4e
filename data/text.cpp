#include <shrike/data/text.h>

#include <algorithm>
#include <charconv>
#include <locale>

#include <shrike/core/error.h>
#include <shrike/data/files.h>

namespace shrike::data {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kLongestQuote = 40;

double parse_field(std::string_view field) {
  if (const std::optional<double> number = parse_number(field)) return *number;
  require(!field.empty(), "a value is missing between two commas");
  require(is_utf8(field), "this is not a row of numbers");
  fail("'", field.substr(0, kLongestQuote), "' is not a number");
}

}  // namespace

std::string read_text(const std::filesystem::path& file, std::size_t megabytes) {
  std::string content = read_at_most(file, megabytes);
  if (content.find('\0') != std::string::npos) {
    fail(file.string(), ": this is UTF-16 or not text at all; save it as UTF-8");
  }
  if (content.starts_with(kByteOrderMark)) content.erase(0, kByteOrderMark.size());
  return content;
}

void for_each_line(std::string_view content, FunctionRef<void(const Line&)> use) {
  for (Index number = 1; !content.empty(); ++number) {
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    const auto end = std::find_if(content.begin(), content.end(), is_break) - content.begin();
    const std::string_view line = trimmed(content.substr(0, end));
    if (!line.empty()) use({number, line});
    content.remove_prefix(end);
    content.remove_prefix(content.starts_with("\r\n") ? 2 : content.empty() ? 0 : 1);
  }
}

std::vector<Line> lines_of(std::string_view content) {
  std::vector<Line> lines;
  for_each_line(content, [&](const Line& line) { lines.push_back(line); });
  return lines;
}

std::string_view trimmed(std::string_view value) {
  const std::size_t first = value.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return value.substr(first, value.find_last_not_of(kBlanks) - first + 1);
}

std::string lower_case(std::string_view value) {
  std::string lower(value);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string replaced(std::string_view value, char old, std::string_view with) {
  std::string result;
  for (const char c : value) c == old ? result += with : result += c;
  return result;
}

bool is_utf8(std::string_view value) { return code_points(value).has_value(); }

std::optional<std::u32string> code_points(std::string_view value) {
  std::u32string points(value.size(), 0);
  const auto* from = reinterpret_cast<const char8_t*>(value.data());
  char32_t* to = points.data();
  std::mbstate_t state{};
  using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto result = std::use_facet<Utf8>(std::locale::classic())
                          .in(state, from, from + value.size(), from, to, to + points.size(), to);
  if (result != Utf8::ok) return std::nullopt;
  points.resize(to - points.data());
  return points;
}

std::optional<double> parse_number(std::string_view value) {
  if (value.starts_with('+') && !value.starts_with("+-")) value.remove_prefix(1);
  double number = 0;
  const char* end = value.data() + value.size();
  const std::from_chars_result result = std::from_chars(value.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

std::vector<double> parse_row(std::string_view row) {
  const bool commas = row.find(',') != std::string_view::npos;
  std::vector<double> numbers;
  numbers.reserve(8);
  for (row = trimmed(row); !row.empty();) {
    const std::size_t end = std::min(row.find_first_of(commas ? "," : kBlanks), row.size());
    const std::string_view field = trimmed(row.substr(0, end));
    if (commas && field.find_first_of(" \t;") != std::string_view::npos) {
      fail("commas are mixed with other separators; write decimals with a point, as in 0.5");
    }
    numbers.push_back(parse_field(field));
    row = trimmed(row.substr(std::min(end + 1, row.size())));
  }
  return numbers;
}

std::string csv_field(std::string_view value) {
  const std::string_view start = trimmed(value).substr(0, 1);
  const bool formula = start.find_first_of("=+-@") == 0 || value.find_first_of("\t\r") == 0;
  // Spreadsheets in many countries split at semicolons.
  if (!formula && value.find_first_of(",;\"\t\r\n") == std::string_view::npos) {
    return std::string(value);
  }
  return text(formula ? "\"'" : "\"", replaced(value, '"', "\"\""), '"');
}

}  // namespace shrike::data
