#include <shrike/cli/command.h>

#include <fmt/format.h>

#include <algorithm>

namespace shrike::cli {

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
