// COCO results files, and which image and class each row means.

#include <algorithm>
#include <charconv>
#include <set>
#include <unordered_map>

#include <shrike/core/error.h>
#include <shrike/data/json.h>
#include <shrike/detect/eval/result_files.h>

namespace shrike::detect {
namespace {

using data::JsonValue;
using Numbers = std::set<std::int64_t>;
using Rows = data::JsonListFile::Items;

constexpr Index kUnknown = -1;

/// Positions by key. A key that was added with two positions stands for neither.
template <class Key>
class Lookup {
 public:
  void add(const Key& key, Index position) {
    Index& stored = positions_.emplace(key, position).first->second;
    if (stored != position) stored = kUnknown;
  }
  Index operator[](const Key& key) const {
    const auto found = positions_.find(key);
    return found == positions_.end() ? kUnknown : found->second;
  }

 private:
  std::unordered_map<Key, Index> positions_;
};

/// The whole numbers under `key`, in the rows that have no `name_key` to overrule them.
Numbers numbers_in(data::JsonListFile& file, std::string_view key, std::string_view name_key) {
  const auto read = [&](Rows rows) {
    Numbers numbers;
    for (const JsonValue row : rows) {
      std::int64_t number = 0;
      if (row[name_key].is_string() || row[key].get(number) != simdjson::SUCCESS) continue;
      numbers.insert(number);
    }
    return numbers;
  };
  Numbers all;
  for (Numbers& part : file.map<Numbers>(read)) all.merge(part);
  return all;
}

/// "a/b/c.jpg", "b/c.jpg", "c.jpg".
std::vector<std::string_view> tails_of(std::string_view path) {
  std::vector<std::string_view> tails{path};
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] == '/' || path[i] == '\\') tails.push_back(path.substr(i + 1));
  }
  return tails;
}

class ImageFinder {
 public:
  ImageFinder(data::JsonListFile& file, const data::Split& split, bool has_own_ids)
      : split_(split.name), has_own_ids_(has_own_ids) {
    Lookup<std::int64_t> by_stem;
    for (Index i = 0; i < std::ssize(split.samples); ++i) {
      const data::Sample& sample = split.samples[i];
      const std::string path = sample.image.generic_string();
      const std::string stem = sample.image.stem().string();
      for (const std::string_view tail : tails_of(path)) by_name_.add(std::string(tail), i);
      by_name_.add(stem, i);
      if (const auto number = number_in_stem(stem)) by_stem.add(*number, i);
      if (sample.text_id.empty()) {
        by_number_.add(sample.id, i);
      } else {
        by_text_id_.add(sample.text_id, i);
      }
    }
    if (!has_own_ids) choose_numbering(numbers_in(file, "image_id", "file_name"), by_stem);
  }

  /// An image's rows usually come together, so the last name is worth remembering.
  struct Recent {
    std::string_view name;
    Index image = kUnknown;
  };

  Index find(const JsonValue& row, Recent& recent) const {
    if (std::string_view name; row["file_name"].get(name) == simdjson::SUCCESS) {
      if (name != recent.name) recent = {name, find_file(name)};
      if (recent.image != kUnknown) return recent.image;
      require(has_own_ids_, "'", name, "' is not the name of one image of the ", split_, " split");
    }
    const JsonValue id = data::member(row, "image_id");
    Index image = kUnknown;
    if (std::string_view name; id.get(name) == simdjson::SUCCESS) {
      image = by_text_id_[std::string(name)];
      if (image == kUnknown) image = find_file(name);
    } else {
      image = by_number_[data::integer_member(row, "image_id")];
    }
    if (image == kUnknown) fail("the labels have no image with the id ", simdjson::minify(id));
    return image;
  }

 private:
  /// Without ids of its own, a split's images are numbered by position when Shrike converts it,
  /// and by their names in other tools.
  void choose_numbering(const Numbers& ids, const Lookup<std::int64_t>& by_stem) {
    const auto fits = [&](const Lookup<std::int64_t>& numbering) {
      return std::none_of(ids.begin(), ids.end(),
                          [&](auto id) { return numbering[id] == kUnknown; });
    };
    if (!fits(by_stem)) return;
    const auto agree = [&](std::int64_t id) { return by_stem[id] == by_number_[id]; };
    require(!fits(by_number_) || std::all_of(ids.begin(), ids.end(), agree),
            "the results' image ids could be the images' names or their positions; give each "
            "detection a "
            "\"file_name\", or score against a COCO file");
    by_number_ = by_stem;
  }

  Index find_file(std::string_view name) const {
    for (const std::string_view tail : tails_of(name)) {
      if (const Index image = by_name_[std::string(tail)]; image != kUnknown) return image;
    }
    return kUnknown;
  }

  std::string split_;
  bool has_own_ids_;
  Lookup<std::int64_t> by_number_;
  Lookup<std::string> by_text_id_;
  Lookup<std::string> by_name_;
};

class ClassFinder {
 public:
  ClassFinder(data::JsonListFile& file, const data::Classes& classes, const data::Split& split,
              bool has_own_ids, std::vector<std::string>& warnings) {
    std::int64_t shift = 0;
    if (!has_own_ids && classes.size() > 0 && classes.ids.front() == 0) {
      const Numbers ids = numbers_in(file, "category_id", "category_name");
      if (!ids.empty() && *ids.begin() > 0 && *ids.rbegin() == classes.size()) {
        shift = 1;
        warnings.emplace_back("the results count the classes from 1, and are read that way");
      }
    }
    for (const auto& [id, label] : split.labels_by_own_id) by_id_.add(id, label);
    for (int label = 0; label < classes.size(); ++label) {
      if (split.labels_by_own_id.empty()) by_id_.add(classes.ids[label] + shift, label);
      by_name_.add(classes.names[label], label);
      has_names_ = has_names_ || !number_in_stem(classes.names[label]);
    }
  }

  /// Negative if the dataset has no such class.
  int find(const JsonValue& row) const {
    std::string_view name;
    if (has_names_ && row["category_name"].get(name) == simdjson::SUCCESS &&
        !number_in_stem(name)) {
      return static_cast<int>(by_name_[name]);
    }
    return static_cast<int>(by_id_[data::integer_member(row, "category_id")]);
  }

 private:
  Lookup<std::int64_t> by_id_;
  Lookup<std::string_view> by_name_;
  bool has_names_ = false;  // numbers that stand in for names say nothing about a class
};

/// Results that follow each other and are of one image.
struct Stretch {
  Index image;
  std::vector<Result> results;
};

std::vector<Stretch> read_rows(Rows rows, const ImageFinder& images, const ClassFinder& classes) {
  std::vector<Stretch> stretches;
  ImageFinder::Recent recent;
  Index number = 0;
  for (const JsonValue row : rows) {
    ++number;
    try {
      const auto [x, y, width, height] = data::bbox_member(row);
      const Result result{
          x, y, width, height, data::number_member(row, "score"), classes.find(row)};
      require(result.is_finite(), "a number is not finite");
      const Index image = images.find(row, recent);
      if (stretches.empty() || stretches.back().image != image) stretches.push_back({image});
      stretches.back().results.push_back(result);
    } catch (const Error& error) {
      fail("detection ", number, ": ", error.what());
    }
  }
  return stretches;
}

}  // namespace

StoredResults read_coco_results(const std::filesystem::path& path, const data::Dataset& dataset,
                                const data::Split& split) {
  data::JsonListFile file(path, "a COCO results file is a list of detections, and this is not");
  StoredResults stored{Results(split.samples.size())};
  const bool has_own_ids = dataset.format == data::Format::coco;
  const ImageFinder images(file, split, has_own_ids);
  const ClassFinder classes(file, dataset.classes, split, has_own_ids, stored.warnings);
  const auto read = [&](Rows rows) { return read_rows(rows, images, classes); };
  for (std::vector<Stretch>& part : file.map<std::vector<Stretch>>(read)) {
    for (auto& [image, results] : part) {
      std::vector<Result>& all = stored.results[image];
      if (all.empty()) all.swap(results);
      all.insert(all.end(), results.begin(), results.end());
    }
  }
  stored.warn_of_unknown_classes();
  return stored;
}

std::optional<std::int64_t> number_in_stem(std::string_view stem) {
  std::int64_t number = 0;
  const char* end = stem.data() + stem.size();
  const auto [stop, problem] = std::from_chars(stem.data(), end, number);
  if (problem != std::errc() || stop != end || stem.front() == '-') return std::nullopt;
  return number;
}

}  // namespace shrike::detect
