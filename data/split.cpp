#include <shrike/data/split.h>

#include <array>
#include <numeric>
#include <set>
#include <unordered_map>

#include <shrike/core/error.h>
#include <shrike/core/random.h>
#include <shrike/core/system.h>
#include <shrike/data/files.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

constexpr std::array<const char*, 3> kSplitNames = {"train", "val", "test"};

/// A key for each file that is the same for files with the same bytes. Only files whose size
/// another has are read.
std::vector<std::string> content_keys(const std::vector<const Sample*>& samples) {
  std::vector<std::uintmax_t> sizes;
  std::unordered_map<std::uintmax_t, Index> files_of_size;
  for (const Sample* sample : samples) {
    std::error_code ignored;
    sizes.push_back(fs::file_size(sample->image, ignored));
    ++files_of_size[sizes.back()];
  }
  std::vector<std::string> keys(samples.size());
  parallel_for(std::ssize(samples), [&](Index i) {
    if (files_of_size.at(sizes[i]) == 1) return;
    try {
      keys[i] = text(sizes[i], "/", std::hash<std::string>()(read_file(samples[i]->image)));
    } catch (const Error&) {  // an unreadable image is reported where it is decoded
    }
  });
  return keys;
}

/// Copies of one photograph, and the rarest class that they show.
struct Group {
  std::vector<Index> members;
  std::pair<Index, int> rarest = {std::numeric_limits<Index>::max(), kAnyClass};  // count, label
};

std::vector<Group> groups_of(const std::vector<Sample>& samples, int classes) {
  std::vector<const Sample*> pointers;
  std::vector<Index> images_with(classes);
  for (const Sample& sample : samples) {
    pointers.push_back(&sample);
    std::set<int> labels;
    for (const LabelledBox& object : targets_of(sample).objects) labels.insert(object.label);
    for (const int label : labels) ++images_with[label];
  }
  const std::vector<Index> first = first_copies(pointers);
  std::vector<Group> groups(samples.size());
  for (Index i = 0; i < std::ssize(samples); ++i) {
    Group& group = groups[first[i]];
    group.members.push_back(i);
    for (const LabelledBox& object : targets_of(samples[i]).objects) {
      group.rarest = std::min(group.rarest, {images_with[object.label], object.label});
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
  return groups;
}

/// The groups are sorted by their rarest class, and each goes to the split that is furthest behind
/// its share. So every run of one class is shared out in proportion, and so is the whole.
std::vector<Split> deal(std::vector<Sample> samples, int classes, const Shares& wanted,
                        std::uint64_t seed) {
  std::vector<Group> groups = groups_of(samples, classes);
  Rng(seed).shuffle(groups);
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.rarest < b.rarest; });

  const std::array<double, 3> shares = {1 - wanted.val - wanted.test, wanted.val, wanted.test};
  std::array<double, 3> lack = {};
  std::array<bool, 3> filled = {false, wanted.val == 0, wanted.test == 0};
  require(std::ssize(groups) >= std::count(filled.begin(), filled.end(), false),
          "there are too few different photographs to split: ", groups.size());
  std::vector<Index> split_of(samples.size());
  for (Index g = 0; g < std::ssize(groups); ++g) {
    const auto size = static_cast<double>(groups[g].members.size());
    for (int s = 0; s < 3; ++s) lack[s] += shares[s] * size;
    Index chosen = std::max_element(lack.begin(), lack.end()) - lack.begin();
    // Every class is to be learnt, and no split is to stay empty.
    if (g == 0 || groups[g].rarest != groups[g - 1].rarest) chosen = 0;
    if (std::ssize(groups) - g <= std::count(filled.begin(), filled.end(), false)) {
      chosen = std::find(filled.begin(), filled.end(), false) - filled.begin();
    }
    lack[chosen] -= size;
    filled[chosen] = true;
    for (const Index member : groups[g].members) split_of[member] = chosen;
  }

  std::vector<Split> splits = {{kSplitNames[0]}, {kSplitNames[1]}, {kSplitNames[2]}};
  for (std::size_t i = 0; i < samples.size(); ++i)
    splits[split_of[i]].samples.push_back(std::move(samples[i]));
  std::erase_if(splits, [](const Split& split) { return split.samples.empty(); });
  return splits;
}

bool has_own_validation(const Dataset& dataset) {
  return dataset.find("val") != nullptr && !dataset.lone_file;
}

/// `parts` are the train and val that the first split is cut into.
void replace_training_split(Dataset& dataset, std::vector<Split> parts, const std::string& how) {
  dataset.problems.push_back(
      {dataset.root, 0,
       text("there is no validation split, so ", parts[1].samples.size(), " of the ",
            dataset.splits[0].samples.size(), " images are set aside for it, ", how),
       Severity::note});
  std::move(dataset.splits.begin() + 1, dataset.splits.end(), std::back_inserter(parts));
  dataset.splits = std::move(parts);
  dataset.lone_file = false;
}

}  // namespace

std::vector<Index> first_copies(const std::vector<const Sample*>& samples) {
  // Sets of copies are trees whose root is their first member.
  std::vector<Index> first(samples.size());
  std::iota(first.begin(), first.end(), 0);
  const auto root_of = [&](Index i) {
    while (first[i] != i) i = first[i] = first[first[i]];
    return i;
  };
  const std::vector<std::string> contents = content_keys(samples);
  std::unordered_map<std::string, Index> seen;
  for (Index i = 0; i < std::ssize(samples); ++i) {
    const std::string name = samples[i]->image.filename().string();
    const std::size_t mark = name.find(".rf.");
    for (const std::string& key :
         {contents[i], mark == std::string::npos ? "" : name.substr(0, mark)}) {
      if (key.empty()) continue;
      const Index a = root_of(i);
      const Index b = root_of(seen.emplace(key, i).first->second);
      first[std::max(a, b)] = std::min(a, b);
    }
  }
  for (Index i = 0; i < std::ssize(samples); ++i) first[i] = root_of(i);
  return first;
}

Dataset resplit(Dataset dataset, const Shares& shares, std::uint64_t seed) {
  require(shares.val >= 0 && shares.test >= 0 && shares.val + shares.test < 1,
          "the shares of val and test must leave some images for train");
  std::vector<Sample> pool;
  std::set<fs::path> taken;  // splits may list the very same file
  for (Split& split : dataset.splits) {
    for (Sample& sample : split.samples) {
      if (!taken.insert(sample.image).second) continue;
      if (dataset.splits.size() > 1) {  // each split numbers its images by itself
        sample.id = std::ssize(pool) + 1;
        sample.text_id.clear();
      }
      pool.push_back(std::move(sample));
    }
  }
  dataset.splits = deal(std::move(pool), dataset.classes.size(), shares, seed);
  dataset.lone_file = false;
  return dataset;
}

bool ensure_validation_split(Dataset& dataset, std::uint64_t seed) {
  if (has_own_validation(dataset)) return false;
  std::vector<Split> parts = deal(dataset.split("train").samples, dataset.classes.size(), {}, seed);
  replace_training_split(dataset, std::move(parts), text("by seed ", seed));
  return true;
}

void restore_validation_split(Dataset& dataset, const std::filesystem::path& list) {
  if (has_own_validation(dataset) || (!dataset.lone_file && dataset.find("train") == nullptr))
    return;
  const std::string content = read_file(list);
  std::set<std::filesystem::path> listed;
  for (const Line& line : lines_of(content))
    listed.insert(std::filesystem::weakly_canonical(line.text));
  const Split& all = dataset.split("train");
  std::vector<Split> parts = {{"train", {}, all.labels_by_own_id},
                              {"val", {}, all.labels_by_own_id}};
  for (const Sample& sample : all.samples) {
    parts[listed.contains(std::filesystem::weakly_canonical(sample.image)) ? 1 : 0]
        .samples.push_back(sample);
  }
  if (parts[1].samples.empty()) return;
  replace_training_split(dataset, std::move(parts), "as listed in " + list.string());
}

}  // namespace shrike::data
