#include <shrike/data/json.h>

#include <cmath>
#include <fstream>

#include <shrike/core/error.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

double number_of(const JsonValue& value, std::string_view key) {
  if (value.is_number()) return value.get_double().value_unsafe();
  if (value.is_bool()) return value.get_bool().value_unsafe() ? 1 : 0;
  const double number =
      value.is_string() ? parse_number(value.get_string().value_unsafe()).value_or(NAN) : NAN;
  require(std::isfinite(number), "\"", key, "\" holds something that is not a number");
  return number;
}

constexpr Index kPartBytes = 256 << 10;
constexpr Index kLongestItem = 16 << 10;  // a longer one may be in the way of a cut

/// The comma of the first "}, {" from `start` on.
std::size_t next_cut(std::string_view bytes, std::size_t start) {
  const auto after = [&](std::size_t i) { return bytes.find_first_not_of(" \t\r\n", i + 1); };
  const auto is = [&](std::size_t i, char c) { return i < bytes.size() && bytes[i] == c; };
  for (std::size_t i = start; i < bytes.size(); ++i) {
    if (is(i, '}') && is(after(i), ',') && is(after(after(i)), '{')) return after(i);
  }
  fail("there is no place to cut the list");
}

/// The items from the first cut in a part to the first in the next, as a list of their own. Had a
/// cut fallen within an item or a string, the part before it would not parse.
JsonListFile::Items parse_part(simdjson::dom::parser& parser, const std::filesystem::path& file,
                               Index part, bool last) {
  std::string bytes(last ? 2 * kPartBytes : kPartBytes + kLongestItem, ' ');
  std::ifstream in(file, std::ios::binary);
  bytes.resize(in.seekg(part * kPartBytes).read(bytes.data(), std::ssize(bytes)).gcount());
  if (!last) bytes.replace(next_cut(bytes, kPartBytes), std::string::npos, "]");
  if (part > 0) bytes.replace(0, next_cut(bytes, 0) + 1, "[");
  JsonListFile::Items items;
  require(parser.parse(bytes).get(items) == simdjson::SUCCESS, "the part is not a list");
  return items;
}

}  // namespace

JsonListFile::JsonListFile(std::filesystem::path file, std::string expected)
    : file_(std::move(file)), expected_(std::move(expected)) {
  std::error_code has_no_size;
  const std::uintmax_t size = std::filesystem::file_size(file_, has_no_size);
  if (!has_no_size && size <= kMaxJsonMegabytes << 20)
    parts_ = static_cast<Index>(size) / kPartBytes;
}

bool JsonListFile::try_parts(FunctionRef<void(Index, Items)> use) const {
  if (parts_ == 0 || whole_) return false;
  try {
    parallel_ranges(parts_, 1, [&](Index begin, Index end) {
      simdjson::dom::parser parser;
      for (Index i = begin; i < end; ++i) use(i, parse_part(parser, file_, i, i + 1 == parts_));
    });
    return true;
  } catch (const Error&) {
    return false;
  }
}

void JsonListFile::use_whole(FunctionRef<void(Items)> use) {
  if (!whole_) whole_ = parse_json(parser_, file_);
  try {
    require(whole_->is_array(), expected_);
    use(whole_->get_array().value_unsafe());
  } catch (const Error& error) {
    fail(file_.string(), ": ", error.what());
  }
}

JsonValue parse_json(simdjson::dom::parser& parser, const std::filesystem::path& file) {
  const std::string content = read_text(file, kMaxJsonMegabytes);
  JsonValue document;
  const simdjson::error_code error = parser.parse(content).get(document);
  if (error == simdjson::SUCCESS) return document;
  // Python writes these, though JSON has no such numbers.
  const bool not_finite =
      content.find("NaN") != std::string::npos || content.find("Infinity") != std::string::npos;
  fail(file.string(), ": not valid JSON: ", not_finite ? "it holds NaN or Infinity. " : "",
       simdjson::error_message(error));
}

std::optional<JsonValue> find_member(const JsonValue& object, std::string_view key) {
  JsonValue value;
  if (object[key].get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  return value;
}

JsonValue member(const JsonValue& object, std::string_view key) {
  const std::optional<JsonValue> value = find_member(object, key);
  require(value.has_value(), "\"", key, "\" is missing");
  return *value;
}

std::string_view text_member(const JsonValue& object, std::string_view key) {
  const JsonValue value = member(object, key);
  require(value.is_string(), "\"", key, "\" is not text");
  return value.get_string().value_unsafe();
}

double number_member(const JsonValue& object, std::string_view key) {
  return number_of(member(object, key), key);
}

std::int64_t integer_member(const JsonValue& object, std::string_view key) {
  const JsonValue value = member(object, key);
  if (value.is_int64()) return value.get_int64().value_unsafe();
  const double number = number_of(value, key);
  require(number == std::floor(number) && std::abs(number) < 0x1p53, "\"", key,
          "\" is not a whole number");
  return static_cast<std::int64_t>(number);
}

std::array<double, 4> bbox_member(const JsonValue& object) {
  simdjson::dom::array list;
  require(member(object, "bbox").get(list) == simdjson::SUCCESS && list.size() == 4,
          "\"bbox\" must be [x, y, width, height]");
  std::array<double, 4> box = {};
  double* next = box.data();
  for (const JsonValue value : list) *next++ = number_of(value, "bbox");
  return box;
}

}  // namespace shrike::data
