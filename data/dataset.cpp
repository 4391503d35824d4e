#include <shrike/data/dataset.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ostream>
#include <set>
#include <unordered_map>

#include <shrike/core/error.h>
#include <shrike/data/files.h>
#include <shrike/data/image.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

constexpr Index kMostListed = 10;

/// The names that stand in where a dataset or a model has none: 0, 1, ... or class0, class1, ...
bool are_placeholders(const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(i) && names[i] != "class" + std::to_string(i)) return false;
  }
  return true;
}

std::vector<int> in_order(std::size_t count) {
  std::vector<int> labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

std::string unmatched(const std::vector<std::string>& names, const std::vector<int>& positions) {
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < names.size() && std::ssize(missing) <= kMostListed; ++i) {
    if (positions[i] < 0)
      missing.push_back(std::ssize(missing) < kMostListed ? "'" + names[i] + "'" : "...");
  }
  return join(missing, ", ");
}

std::string and_more(Index count) {
  return text("and ", count, " more; `shrike data check` lists them all");
}

}  // namespace

Targets targets_of(const Sample& sample) {
  Targets targets;
  for (const Object& object : sample.objects) {
    if (!object.trainable) continue;
    auto& list = object.kind == ObjectKind::ordinary ? targets.objects : targets.ignored;
    list.push_back({object.box.clipped(sample.width, sample.height), object.label});
  }
  return targets;
}

Classes Classes::numbered(std::vector<std::string> names, std::int64_t first_id) {
  std::vector<std::int64_t> ids(names.size());
  std::iota(ids.begin(), ids.end(), first_id);
  return {std::move(names), std::move(ids)};
}

Classes Classes::unnamed(int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = std::to_string(i);
  return numbered(std::move(names));
}

std::vector<int> find_names(const std::vector<std::string>& names,
                            const std::vector<std::string>& others) {
  if (names == others) return in_order(names.size());
  std::unordered_map<std::string_view, int> index;
  for (int i = 0; i < std::ssize(others); ++i) {
    require(index.emplace(others[i], i).second, "two classes are called '", others[i],
            "', so classes cannot be matched by name");
  }
  std::vector<int> positions;
  for (const std::string& name : names)
    positions.push_back(index.contains(name) ? index[name] : -1);
  return positions;
}

std::vector<int> match_classes(const std::vector<std::string>& model,
                               const std::vector<std::string>& dataset) {
  // Numbers can be real names too, such as digits listed in another order.
  const bool unnamed =
      (are_placeholders(model) || are_placeholders(dataset)) && model.size() == dataset.size() &&
      std::set(model.begin(), model.end()) != std::set(dataset.begin(), dataset.end());
  if (unnamed) return in_order(model.size());
  std::vector<int> labels = find_names(model, dataset);
  const std::string only_model = unmatched(model, labels);
  const std::string only_dataset = unmatched(dataset, find_names(dataset, model));
  require(only_model.empty() || only_dataset.empty(), "the classes differ: only the model has ",
          only_model, ", and only the dataset has ", only_dataset);
  return labels;
}

Problem Problem::from(const fs::path& file, const std::exception& error) {
  std::string_view message = error.what();
  Index line = 0;
  if (const std::string prefix = file.string() + ":"; message.starts_with(prefix)) {
    message.remove_prefix(prefix.size());
    std::from_chars(message.data(), message.data() + message.size(), line);
    message.remove_prefix(message.find(' ') + 1);
  }
  return {file, line, std::string(message)};
}

std::ostream& operator<<(std::ostream& out, const Problem& problem) {
  out << problem.file.string();
  if (problem.line > 0) out << ':' << problem.line;
  return out << ": " << problem.message;
}

std::string_view format_name(Format format) {
  constexpr std::string_view kNames[] = {"YOLO", "Pascal VOC", "COCO", "VisDrone"};
  return kNames[static_cast<int>(format)];
}

const Split* Dataset::find(std::string_view name) const {
  const auto found =
      std::find_if(splits.begin(), splits.end(), [&](const Split& s) { return s.name == name; });
  return found == splits.end() ? nullptr : &*found;
}

const Split& Dataset::split(std::string_view name) const {
  if (lone_file && splits.size() == 1) return splits[0];
  if (const Split* found = find(name)) return *found;
  fail(root.string(), ": there is no split '", name,
       "'; the splits are: ", join(splits, ", ", &Split::name),
       ". `shrike data split` makes new ones");
}

Dataset load_dataset(const fs::path& source, const ReadOptions& options) {
  Dataset dataset = read_dataset(source, options);
  require_no_errors(dataset.problems);
  return dataset;
}

void require_no_errors(const std::vector<Problem>& problems) {
  std::string list;
  Index errors = 0;
  for (const Problem& problem : problems) {
    if (problem.severity != Severity::error) continue;
    if (++errors <= kMostListed) list += text(list.empty() ? "" : "\n", problem);
  }
  if (errors > kMostListed) list += '\n' + and_more(errors - kMostListed);
  require(errors == 0, list);
}

void tell_problems(const std::vector<Problem>& problems, Index most_warnings,
                   FunctionRef<void(const std::string&)> note,
                   FunctionRef<void(const std::string&)> warn) {
  Index warnings = 0;
  for (const Problem& problem : problems) {
    if (problem.severity == Severity::note) {
      note(text(problem));
    } else if (++warnings <= most_warnings) {
      warn(text(problem));
    }
  }
  if (warnings > most_warnings) warn(and_more(warnings - most_warnings));
}

std::vector<Problem> problems_of_images(const std::vector<Sample>& samples,
                                        FunctionRef<void(Index)> load) {
  std::vector<Problem> problems(samples.size());
  parallel_for(std::ssize(samples), [&](Index i) {
    try {
      load(i);
    } catch (const Error& error) {
      problems[i] = Problem::from(samples[i].image, error);
    }
  });
  std::erase_if(problems, [](const Problem& problem) { return problem.message.empty(); });
  return problems;
}

std::vector<Problem> verify_images(const std::vector<Sample>& samples) {
  return problems_of_images(samples, [&](Index i) { load_image_scaled(samples[i].image, 1); });
}

bool holds_path(const Dataset& dataset, const fs::path& path) {
  if (is_inside(path, dataset.root)) return true;
  // A description may point to images anywhere.
  fs::path checked;
  for (const Split& split : dataset.splits) {
    for (const Sample& sample : split.samples) {
      if (sample.image.parent_path() == checked) continue;
      checked = sample.image.parent_path();
      if (is_folder(checked) && is_inside(path, checked)) return true;
    }
  }
  return false;
}

void require_outside(const Dataset& dataset, const fs::path& path) {
  require(!holds_path(dataset, path), path.string(),
          ": this is inside the dataset, where Shrike never writes; name a place outside it");
}

}  // namespace shrike::data
