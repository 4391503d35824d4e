#pragma once

// Reading COCO's JSON files. This header is heavy: include it from few files.

#include <simdjson.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/core/parallel.h>

namespace shrike::data {

using JsonValue = simdjson::dom::element;

/// The document lives as long as the parser. The error names the file.
JsonValue parse_json(simdjson::dom::parser& parser, const std::filesystem::path& file);

/// A file that is one long list. Parsed in parts, it occupies every thread and stays in the cache.
class JsonListFile {
 public:
  using Items = simdjson::dom::array;

  /// `expected` is the error for a file that is not a list.
  JsonListFile(std::filesystem::path file, std::string expected);

  /// read(items) for each part, in the file's order. Errors name the file, and come from a call
  /// with all the items, so `read` can say which is at fault.
  template <class Part>
  std::vector<Part> map(FunctionRef<Part(Items)> read) {
    std::vector<Part> parts(parts_);
    if (try_parts([&](Index i, Items items) { parts[i] = read(items); })) return parts;
    parts.resize(1);
    use_whole([&](Items items) { parts[0] = read(items); });
    return parts;
  }

 private:
  bool try_parts(FunctionRef<void(Index, Items)> use) const;
  void use_whole(FunctionRef<void(Items)> use);

  std::filesystem::path file_;
  std::string expected_;
  Index parts_ = 0;  // 0 if it can only be read whole
  simdjson::dom::parser parser_;
  std::optional<JsonValue> whole_;  // kept, as a pipe can be read only once
};

/// Nothing if the key is absent or its value is null.
std::optional<JsonValue> find_member(const JsonValue& object, std::string_view key);

// These throw, naming the key but not the file, if it is absent or holds something else. Numbers
// may stand in quotes, and true and false count as 1 and 0.

JsonValue member(const JsonValue& object, std::string_view key);
std::string_view text_member(const JsonValue& object, std::string_view key);
double number_member(const JsonValue& object, std::string_view key);
/// 1 or 1.0.
std::int64_t integer_member(const JsonValue& object, std::string_view key);
/// "bbox": x, y, width and height.
std::array<double, 4> bbox_member(const JsonValue& object);

}  // namespace shrike::data
