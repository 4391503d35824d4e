// COCO: a JSON file for each split, with lists of images, categories and annotations.

#include <set>
#include <unordered_map>
#include <variant>

#include <shrike/core/error.h>
#include <shrike/data/formats/layout.h>
#include <shrike/data/json.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

using Id = std::variant<std::int64_t, std::string_view>;

double number_or(const JsonValue& object, std::string_view key, double otherwise) {
  return find_member(object, key) ? number_member(object, key) : otherwise;
}

Id id_of(const JsonValue& object, std::string_view key) {
  const JsonValue value = member(object, key);
  if (value.is_string()) return value.get_string().value_unsafe();
  return integer_member(object, key);
}

/// One file, with its labels as positions in its own classes.
class CocoFile {
 public:
  explicit CocoFile(fs::path path) : file(std::move(path)) {
    simdjson::dom::parser parser;
    const JsonValue document = parse_json(parser, file);
    require(document.is_object(), file.string(),
            ": this is not a COCO dataset; a list of detections is for --pred");

    std::map<std::int64_t, std::string> categories;
    for_each(document, "categories", [&](const JsonValue& category) {
      const std::int64_t id = integer_member(category, "id");
      require(categories.emplace(id, text_member(category, "name")).second, "the id ", id,
              " is used twice");
      if (id != 0 && find_member(category, "supercategory"))
        groups_.emplace(text_member(category, "supercategory"));
    });
    for (const auto& [id, name] : categories) {
      classes.ids.push_back(id);
      classes.names.push_back(name);
    }
    std::unordered_map<Id, std::size_t> positions;
    for_each(document, "images", [&](const JsonValue& image) { add_image(image, positions); });
    if (find_member(document, "annotations")) {
      for_each(document, "annotations",
               [&](const JsonValue& annotation) { add_annotation(annotation, positions); });
    } else {
      for (Entry& entry : entries) entry.sample.has_labels = false;
    }
    rank_text_ids();
    drop_group_category();
  }

  fs::path file;
  Classes classes;
  std::vector<Entry> entries;
  std::vector<Problem> problems;

 private:
  /// Reports what `use` throws, with the place in the list, as JSON is often a single line.
  void for_each(const JsonValue& document, std::string_view key,
                FunctionRef<void(const JsonValue&)> use) {
    simdjson::dom::array list;
    require(document[key].get(list) == simdjson::SUCCESS, file.string(),
            ": this is not a COCO dataset, as it has no list \"", key, "\"");
    Index position = 0;
    for (const JsonValue item : list) {
      try {
        use(item);
      } catch (const Error& error) {
        problems.push_back({file, 0, text(key, "[", position, "]: ", error.what())});
      }
      ++position;
    }
  }

  void add_image(const JsonValue& image, std::unordered_map<Id, std::size_t>& positions) {
    const auto side = [&](const char* key) {
      return find_member(image, key) ? integer_member(image, key) : 0;
    };
    Sample sample{
        find_member(image, "file_name") ? portable_path(text_member(image, "file_name")) : "",
        side("width"), side("height")};
    const Id id = id_of(image, "id");
    if (const auto* number = std::get_if<std::int64_t>(&id)) {
      sample.id = *number;
    } else {
      sample.text_id = std::get<std::string_view>(id);
    }
    require(positions.emplace(id, entries.size()).second, "an earlier image has the same id");
    entries.push_back({std::move(sample), file});
  }

  void add_annotation(const JsonValue& annotation,
                      const std::unordered_map<Id, std::size_t>& positions) {
    const auto image = positions.find(id_of(annotation, "image_id"));
    require(image != positions.end(), "no image has this \"image_id\"");
    const std::int64_t category = integer_member(annotation, "category_id");
    const auto label = std::lower_bound(classes.ids.begin(), classes.ids.end(), category);
    require(label != classes.ids.end() && *label == category, "there is no category ", category);

    auto [x, y, width, height] = bbox_member(annotation);
    const double area = number_or(annotation, "area", width * height);
    Box box = Box::from_corner(x, y, width, height);
    if (double degrees = 0;
        annotation["attributes"]["rotation"].get(degrees) == simdjson::SUCCESS && degrees != 0) {
      box = bounds_when_turned(box, degrees);
      width = box.width();
      height = box.height();
    }
    const bool crowd = number_or(annotation, "iscrowd", 0) != 0;
    Object& object = entries[image->second].add(box, width, height,
                                                static_cast<int>(label - classes.ids.begin()), 0);
    object.area = area;
    if (crowd) object.kind = ObjectKind::crowd;
    first_class_used_ |= object.label == 0;
  }

  void rank_text_ids() {
    std::map<std::string_view, Sample*> sorted;
    for (Entry& entry : entries) {
      if (!entry.sample.text_id.empty()) sorted[entry.sample.text_id] = &entry.sample;
    }
    require(sorted.empty() || sorted.size() == entries.size(), file.string(),
            ": some image ids are numbers and some are text");
    std::int64_t rank = 0;
    for (const auto& [id, sample] : sorted) sample->id = ++rank;
  }

  /// Roboflow lists the group that the classes belong to as a category 0.
  void drop_group_category() {
    if (classes.size() < 2 || classes.ids[0] != 0 || first_class_used_ ||
        !groups_.contains(classes.names[0]))
      return;
    classes.ids.erase(classes.ids.begin());
    classes.names.erase(classes.names.begin());
    for (Entry& entry : entries) {
      for (Object& object : entry.sample.objects) --object.label;
    }
  }

  std::set<std::string> groups_;
  bool first_class_used_ = false;
};

/// The folders in which a file's images may lie, those named after its split first.
std::vector<fs::path> image_folders(const fs::path& file, const fs::path& root,
                                    const std::string& split) {
  const fs::path own = folder_of(file);
  std::vector<fs::path> bases = {own};
  if (lower_case(fs::canonical(own).filename().string()).starts_with("annot") || own != root) {
    bases.push_back((own / "..").lexically_normal());
  }
  std::vector<fs::path> named;
  std::vector<fs::path> general;
  for (const fs::path& base : bases) {
    for (const fs::path& folder : {base, base / "images", base / "JPEGImages", base / "data"}) {
      if (!is_folder(folder)) continue;
      general.push_back(folder);
      std::error_code ignored;
      for (const fs::directory_entry& child : fs::directory_iterator(folder, ignored)) {
        const std::string name = child.path().filename().string();
        const bool its_own = split_named_by(name) == split || file.stem() == "instances_" + name;
        if (!is_folder(child) || !its_own) continue;
        named.push_back(child.path());
        named.push_back(child.path() / "images");
      }
    }
  }
  std::sort(named.begin(), named.end());
  // A file in its split's own folder has its images there.
  if (split_named_by(own.filename()) == split) named.insert(named.begin(), {own, own / "images"});
  named.insert(named.end(), general.begin(), general.end());
  return named;
}

/// The name may also be a path from another computer.
fs::path locate(const fs::path& name, const std::vector<fs::path>& folders) {
  for (const fs::path& form : {name, name.filename()}) {
    for (const fs::path& folder : folders) {
      if (is_file(folder / form)) return folder / form;
    }
  }
  return folders.front() / name;
}

}  // namespace

Draft read_coco(const fs::path& root, const std::vector<fs::path>& json_files, bool find_images) {
  Draft draft{{root, Format::coco}};
  std::map<std::string, CocoFile> files;
  for (const fs::path& file : json_files) {
    std::string split =
        split_named_by((folder_of(file) / file.filename()).lexically_relative(root));
    if (split.empty() && json_files.size() == 1) {  // the folder of one split, given by itself
      split = split_named_by(fs::canonical(root).filename());
      draft.dataset.lone_file = split == "val" || split == "test";
    }
    if (split.empty()) split = "train";
    if (files.contains(split)) {
      fail("both ", files.at(split).file.string(), " and ", file.string(), " could be the ", split,
           " split; name one of them, or put train, val or test into their names");
    }
    files.emplace(split, file);
  }

  // The fullest list of classes is the dataset's, and among equals that of train.
  Classes& classes = draft.dataset.classes;
  for (const auto& [split, coco] : files) {
    if (coco.classes.size() > classes.size() ||
        (coco.classes.size() == classes.size() && split == "train")) {
      classes = coco.classes;
    }
  }
  for (auto& [split, coco] : files) {
    const std::vector<int> labels = draft.labels_of(coco.classes.names, coco.file);
    const auto has_same_id = [&](int label, std::int64_t id) { return classes.ids[label] == id; };
    if (!std::equal(labels.begin(), labels.end(), coco.classes.ids.begin(), has_same_id)) {
      for (std::size_t i = 0; i < labels.size(); ++i)
        draft.labels_by_own_id[split][coco.classes.ids[i]] = labels[i];
      draft.report(
          coco.file,
          "the categories have other ids than in the other splits; they are matched by name",
          Severity::note);
    }
    const std::vector<fs::path> folders =
        find_images ? image_folders(coco.file, root, split) : std::vector<fs::path>();
    for (Entry& entry : coco.entries) {
      for (Object& object : entry.sample.objects) object.label = labels[object.label];
      if (find_images) entry.sample.image = locate(entry.sample.image, folders);
    }
    std::move(coco.problems.begin(), coco.problems.end(),
              std::back_inserter(draft.dataset.problems));
    draft.splits[split] = std::move(coco.entries);
  }
  return draft;
}

}  // namespace shrike::data
