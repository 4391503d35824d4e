#pragma once

#include <charconv>
#include <filesystem>
#include <functional>
#include <list>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/cli/json.h>
#include <shrike/core/error.h>
#include <shrike/ops/precision.h>

namespace shrike::cli {

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

/// A wrong command line. It ends the program with kBadUsage, and any other Error with kFailed.
class UsageError : public Error {
 public:
  using Error::Error;
};

template <class... Parts>
void require_usage(bool condition, const Parts&... parts) {
  if (!condition) throw UsageError(text(parts...));
}

/// "shrike" and the words, quoted where a POSIX shell would not take them as they are.
std::string command_line(const std::vector<std::string>& words);

/// Where a command writes: results to `out`, progress and warnings to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool json = false;  // --json was given, so `out` takes nothing but JSON
  int threads = 0;    // --threads, which is already in force, or 0

  void note(std::string_view message) const { err << message << '\n'; }
  void warn(std::string_view message) const { err << "warning: " << message << '\n'; }
  void error(std::string_view message) const { err << "error: " << message << '\n'; }
  /// Prints one line of JSON to `out`.
  void print(const Json& value) const { out << value.str() << '\n'; }
};

/// An option ("--imgsz") or a positional argument ("SOURCE").
struct Option {
  std::string name;
  std::string help;
  /// Takes each value as it was typed. Any Error that it throws is reported as bad usage.
  std::function<void(const std::string&)> set;
  std::string value_name;  // shown by --help; empty for a flag, which is set to "true"
  std::string default_text;
  bool is_required = false;
  bool is_list = false;

  Option& required();
  /// Refuses numbers outside [low, high].
  Option& range(double low, double high);
  Option& choices(const std::vector<std::string>& allowed);
};

/// The number that the whole of `typed` spells, whatever the locale.
template <class Number>
Number parse_number(const std::string& typed) {
  Number value{};
  const char* end = typed.data() + typed.size();
  const auto [stop, problem] = std::from_chars(typed.data(), end, value);
  require(problem != std::errc::result_out_of_range, typed, " is out of range");
  require(problem == std::errc() && stop == end, "'", typed, "' is not a ",
          std::is_integral_v<Number> ? "whole number" : "number");
  return value;
}

/// A subcommand. Its constructor binds options to its members, and run() finds them filled in.
/// --help, --json and --threads are added to every command.
class Command {
 public:
  /// A name of two words, such as "data check", puts the command into a group.
  Command(std::string name, std::string summary, std::string example)
      : name_(std::move(name)), summary_(std::move(summary)), example_(std::move(example)) {}
  virtual ~Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  /// Returns the exit status, or throws.
  Precision precision() const { return precision_; }

  virtual int run(const Console& console) = 0;

  const std::string& name() const { return name_; }
  const std::string& summary() const { return summary_; }
  const std::string& example() const { return example_; }
  const std::list<Option>& options() const { return options_; }

  Option& option(Option described) { return options_.emplace_back(std::move(described)); }

  /// Binds a number, a string or a path, whose present value is the default; a bool, which makes
  /// a flag; an optional, which stays empty unless it is given; or, for a positional argument, a
  /// vector.
  template <class T>
  Option& option(std::string name, T& target, std::string help) {
    Option& added = option({.name = std::move(name), .help = std::move(help)});
    added.set = [&target](const std::string& typed) { assign(target, typed); };
    describe(added, target);
    return added;
  }

  /// Binds a value that is chosen by a word.
  template <class T>
  Option& choice(std::string name, T& target, const std::vector<std::pair<std::string, T>>& words,
                 std::string help) {
    Option& added = option({.name = std::move(name), .help = std::move(help)});
    std::vector<std::string> allowed;
    for (const auto& [word, value] : words) {
      allowed.push_back(word);
      if (value == target) added.default_text = word;
    }
    added.set = [&target, words](const std::string& typed) {
      for (const auto& [word, value] : words) {
        if (word == typed) target = value;
      }
    };
    return added.choices(allowed);
  }

  /// --precision, which is in use while the command runs.
  void precision_option();

 private:
  template <class T>
  static void assign(T& target, const std::string& typed) {
    if constexpr (std::is_same_v<T, bool>) {
      target = true;
    } else if constexpr (std::is_arithmetic_v<T>) {
      target = parse_number<T>(typed);
    } else {
      require(!typed.empty(), "the value is empty");
      target = typed;
    }
  }
  template <class T>
  static void assign(std::optional<T>& target, const std::string& typed) {
    assign(target.emplace(), typed);
  }
  template <class T>
  static void assign(std::vector<T>& target, const std::string& typed) {
    assign(target.emplace_back(), typed);
  }

  template <class T>
  static void describe(Option& option, const T& value) {
    if constexpr (std::is_same_v<T, std::filesystem::path>) {
      option.value_name = "PATH";
      option.default_text = value.string();
    } else if constexpr (!std::is_same_v<T, bool>) {
      option.value_name = std::is_arithmetic_v<T> ? "N" : "TEXT";
      option.default_text = text(value);
    }
  }
  template <class T>
  static void describe(Option& option, const std::optional<T>& /*value*/) {
    describe(option, T{});
    option.default_text.clear();
  }
  template <class T>
  static void describe(Option& option, const std::vector<T>& /*values*/) {
    describe(option, std::optional<T>());
    option.is_list = true;
  }

  std::string name_;
  std::string summary_;
  std::string example_;
  std::list<Option> options_;
  Precision precision_ = Precision::f32;
};

}  // namespace shrike::cli
