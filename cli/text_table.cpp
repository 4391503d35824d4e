#include <shrike/cli/text_table.h>

#include <fmt/core.h>

#include <algorithm>

#include <shrike/data/text.h>

namespace shrike::cli {
namespace {

using Row = std::vector<std::string>;

/// With blanks for control characters, and a backslash before each of `special`.
std::string escaped(const std::string& cell, std::string_view special) {
  std::string result;
  for (const char c : cell) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? ' ' : c;
  }
  return result;
}

/// With every cell padded to its column's width.
std::vector<Row> aligned(const TextTable& table, std::string_view special) {
  std::vector<Row> rows = table.rows;
  for (std::size_t i = 0; i < table.alignment.size(); ++i) {
    std::size_t width = 2;
    for (Row& row : rows) {
      row[i] = escaped(row[i], special);
      width = std::max(width, row[i].size());
    }
    for (Row& row : rows) {
      row[i] = table.alignment[i] == '>' ? fmt::format("{:>{}}", row[i], width)
                                         : fmt::format("{:<{}}", row[i], width);
    }
  }
  return rows;
}

}  // namespace

std::string TextTable::for_terminal() const {
  std::string lines;
  for (const Row& row : aligned(*this, "")) {
    lines += data::join(row, "  ");
    lines.erase(lines.find_last_not_of(' ') + 1).push_back('\n');
  }
  return lines;
}

std::string TextTable::markdown() const {
  std::vector<Row> padded = aligned(*this, "\\`*_[]<>|&~$@:");
  Row rule;
  for (std::size_t i = 0; i < alignment.size(); ++i) {
    rule.emplace_back(padded[0][i].size(), '-').back() = alignment[i] == '>' ? ':' : '-';
  }
  padded.insert(padded.begin() + 1, rule);
  std::string lines;
  for (const Row& row : padded) lines += "| " + data::join(row, " | ") + " |\n";
  return lines;
}

std::string TextTable::csv() const {
  std::string lines;
  for (const Row& row : rows) lines += data::join(row, ",", data::csv_field) + '\n';
  return lines;
}

}  // namespace shrike::cli
