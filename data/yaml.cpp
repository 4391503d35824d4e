#include <shrike/data/yaml.h>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include <shrike/core/system.h>
#include <shrike/data/text.h>

namespace shrike::data {

/// Builds the tree from the parser's events, and keeps it within the limits as it grows.
class YamlBuilder : public YAML::EventHandler {
 public:
  explicit YamlBuilder(const std::string& source) {
    root_.source_ = std::make_shared<const std::string>(source);
  }
  Yaml take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp starts empty documents without end.
    if (mark.pos == std::exchange(document_start_, mark.pos))
      start(Yaml::Kind::null, mark).fail("not valid YAML: a stray comma or bracket");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(start(Yaml::Kind::null, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Yaml scalar = start(Yaml::Kind::scalar, mark);
    if (!is_utf8(value)) scalar.fail("this is not UTF-8; save the file as UTF-8");
    scalar.text_ = value;
    add(std::move(scalar), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) start(Yaml::Kind::null, mark).fail("an alias contains itself");
    add(copy_of(found->second), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(Yaml::Kind::list, mark), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(Yaml::Kind::map, mark), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Yaml value;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;  // of the entry whose value comes next
    std::set<std::string> keys;
  };

  Yaml start(Yaml::Kind kind, const YAML::Mark& mark) {
    Yaml value;
    value.kind_ = kind;
    value.line_ = mark.line + 1;
    value.source_ = root_.source_;
    count(value, static_cast<Index>(open_.size()));
    return value;
  }

  /// Counts `value` and all below it. Long text counts as several values, as aliases copy it.
  void count(const Yaml& value, Index depth) {
    values_ += 1 + static_cast<Index>(value.key_.size() + value.text_.size()) / 64;
    if (depth > Yaml::kMaxDepth) value.fail("nested deeper than ", Yaml::kMaxDepth, " levels");
    if (values_ > Yaml::kMaxValues) {
      value.fail("more than ", Yaml::kMaxValues, " values, once aliases are expanded");
    }
    for (const Yaml& child : value.children_) count(child, depth + 1);
  }

  Yaml copy_of(const Yaml& value) {
    count(value, static_cast<Index>(open_.size()));
    return value;
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.value), done.anchor);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy_of(value);
    if (open_.empty()) {
      if (value.is_null()) return;
      if (!root_.is_null()) value.fail("a second document starts here; there must be only one");
      root_ = std::move(value);
      return;
    }
    Collection& parent = open_.back();
    if (parent.value.is_map() && !parent.key) {
      const std::string& key = value.as_text();
      if (!parent.keys.insert(key).second) value.fail("the key '", key, "' appears twice");
      parent.key = std::move(value);
      return;
    }
    if (parent.key) {
      value.key_ = std::move(parent.key->text_);
      if (value.is_null()) value.line_ = parent.key->line_;
      parent.key.reset();
    }
    parent.value.children_.push_back(std::move(value));
  }

  Yaml root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  Index values_ = 0;
  int document_start_ = -1;
};

Yaml Yaml::load(const std::filesystem::path& file) {
  return parse(read_file(file, kMaxBytes + 1), file.string());
}

Yaml Yaml::parse(std::string_view document, const std::string& source) {
  require(static_cast<Index>(document.size()) <= kMaxBytes, source, ": larger than the limit of ",
          kMaxBytes >> 20, " MB for YAML");
  // yaml-cpp holds all of a bracketed value in memory before the builder sees any of it.
  const auto starts_value = [](char c) { return c == '[' || c == '{' || c == ','; };
  require(std::count_if(document.begin(), document.end(), starts_value) <= kMaxValues, source,
          ": more than ", kMaxValues, " values");
  std::string lines(document);
  // yaml-cpp does not end a line at a lone CR. In UTF-16 that byte may be half of any character.
  if (lines.find_first_of(std::string{'\n', '\0'}) == std::string::npos)
    std::replace(lines.begin(), lines.end(), '\r', '\n');
  std::istringstream in(lines);
  YamlBuilder builder(source);
  try {
    YAML::Parser parser(in);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    shrike::fail(source, ":", error.mark.line + 1, ": not valid YAML: ", error.msg);
  }
  return builder.take();
}

const std::string& Yaml::as_text() const {
  if (!is_scalar()) fail_expecting("text");
  return text_;
}

double Yaml::as_number() const {
  const double number = parse_number(text_).value_or(NAN);
  if (!std::isfinite(number)) fail_expecting("a number");
  return number;
}

Index Yaml::as_integer() const {
  const double number = parse_number(text_).value_or(NAN);
  if (number != std::floor(number) || std::abs(number) > 0x1p53) fail_expecting("a whole number");
  return static_cast<Index>(number);
}

const std::vector<Yaml>& Yaml::items() const {
  if (!is_list()) fail_expecting("a list");
  return children_;
}

const std::vector<Yaml>& Yaml::entries() const {
  if (!is_map()) fail_expecting("lines of 'key: value'");
  return children_;
}

const Yaml* Yaml::find(std::string_view key) const {
  for (const Yaml& entry : entries()) {
    if (entry.key_ == key) return &entry;
  }
  return nullptr;
}

const Yaml& Yaml::at(std::string_view key) const {
  const Yaml* entry = find(key);
  if (entry == nullptr) fail("'", key, "' is missing");
  return *entry;
}

std::string Yaml::where() const { return text(source_ ? *source_ : "YAML", ":", line_); }

void Yaml::fail_expecting(std::string_view expected) const {
  const std::string found = is_scalar() ? text("'", text_, "'")
                            : is_list() ? "a list"
                            : is_map()  ? "a map"
                                        : "nothing";
  fail("expected ", expected, key_.empty() ? "" : text(" for '", key_, "'"), ", found ", found);
}

std::string yaml_quote(std::string_view value) {
  std::string quoted = "\"";
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += byte < 0x20 || byte == 0x7f ? fmt::format("\\u{:04x}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

}  // namespace shrike::data
