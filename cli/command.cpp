#include <shrike/cli/command.h>

#include <fmt/format.h>

#include <algorithm>

#include <shrike/data/text.h>

namespace shrike::cli {

std::string command_line(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_";
  std::string line = "shrike";
  for (const std::string& word : words) {
    const bool plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    line += plain ? text(' ', word) : text(" '", data::replaced(word, '\'', "'\\''"), '\'');
  }
  return line;
}

Option& Option::required() {
  is_required = true;
  default_text.clear();
  return *this;
}

Option& Option::range(double low, double high) {
  set = [low, high, next = set](const std::string& typed) {
    const auto value = parse_number<double>(typed);
    require(value >= low && value <= high,
            fmt::format("{} is not between {} and {}", typed, low, high));
    next(typed);
  };
  return *this;
}

Option& Option::choices(const std::vector<std::string>& allowed) {
  value_name = fmt::to_string(fmt::join(allowed, "|"));
  set = [allowed, next = set](const std::string& typed) {
    require(std::find(allowed.begin(), allowed.end(), typed) != allowed.end(),
            fmt::format("'{}' is not available; use {}", typed, fmt::join(allowed, " or ")));
    next(typed);
  };
  return *this;
}

void Command::precision_option() {
  choice("--precision", precision_, {{"f32", Precision::f32}, {"bf16", Precision::bf16}},
         "Number format of the convolutions' products");
}

}  // namespace shrike::cli
