#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/core/error.h>
#include <shrike/core/index.h>

namespace shrike::data {

/// A value of a YAML document, which knows where it was written. Every accessor throws an error
/// with that file and line if the value is of another kind. JSON is YAML too.
class Yaml {
 public:
  static constexpr Index kMaxBytes = 4 << 20;
  static constexpr Index kMaxDepth = 64;
  static constexpr Index kMaxValues = 1'000'000;  // with aliases expanded

  /// Both refuse duplicate keys and documents beyond the limits above.
  static Yaml load(const std::filesystem::path& file);
  /// `source` stands for the file in errors.
  static Yaml parse(std::string_view document, const std::string& source);

  /// Nothing, `~` or `null`. Python's `None` is text.
  bool is_null() const { return kind_ == Kind::null; }
  bool is_scalar() const { return kind_ == Kind::scalar; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }

  /// Any scalar as it was written, without its quotes.
  const std::string& as_text() const;
  double as_number() const;
  /// Decimal, so 010 is ten; 3.0 is accepted.
  Index as_integer() const;

  /// The values of a list.
  const std::vector<Yaml>& items() const;
  /// The values of a map in the order written; each knows its key().
  const std::vector<Yaml>& entries() const;
  const std::string& key() const { return key_; }
  /// A map's value for a key, or null if it has no such key.
  const Yaml* find(std::string_view key) const;
  /// A map's value for a key that it must have.
  const Yaml& at(std::string_view key) const;

  Index line() const { return line_; }
  /// file:line.
  std::string where() const;
  /// Throws an error that starts with where().
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    shrike::fail(where(), ": ", parts...);
  }

 private:
  friend class YamlBuilder;
  enum class Kind { null, scalar, list, map };

  [[noreturn]] void fail_expecting(std::string_view expected) const;

  Kind kind_ = Kind::null;
  Index line_ = 1;
  std::string key_;
  std::string text_;
  std::vector<Yaml> children_;
  std::shared_ptr<const std::string> source_;
};

/// A scalar that every YAML reader takes for this very text, even `no`, `010` or `a: b`.
std::string yaml_quote(std::string_view value);

}  // namespace shrike::data
