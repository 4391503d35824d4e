// Tells the formats apart by the files that are there.

#include <set>

#include <shrike/core/error.h>
#include <shrike/core/system.h>
#include <shrike/data/formats/layout.h>
#include <shrike/data/text.h>

namespace shrike::data {
namespace {

bool is_yaml(const fs::path& file) {
  return extension_of(file) == ".yaml" || extension_of(file) == ".yml";
}

bool has_usual_name(const fs::path& description) {
  const std::string stem = lower_case(description.stem().string());
  return stem == "data" || stem == "dataset";
}

/// Tells a description from the settings and layer tables that may lie beside it.
bool is_description(const fs::path& file) {
  if (!is_yaml(file)) return false;
  if (has_usual_name(file)) return true;
  const std::string content = lower_case(read_file(file, 1 << 20));
  return content.find("train:") != std::string::npos && content.find("names:") != std::string::npos;
}

/// The only one of the descriptions, or the only one called data.yaml. Empty if there is none.
fs::path choose_description(std::vector<fs::path> files) {
  std::erase_if(files, [](const fs::path& file) { return !is_description(file); });
  if (std::any_of(files.begin(), files.end(), has_usual_name)) {
    std::erase_if(files, [](const fs::path& file) { return !has_usual_name(file); });
  }
  if (files.size() > 1) {
    fail("both ", files[0].string(), " and ", files[1].string(),
         " describe a dataset; name one of them");
  }
  return files.empty() ? fs::path() : files[0];
}

std::vector<fs::path> files_directly_in(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<fs::path> coco_files_among(const std::vector<fs::path>& files) {
  std::vector<fs::path> found = files_among(files, ".json");
  // COCO itself ships captions and keypoints beside the instances.
  const auto is_other = [](const fs::path& file) {
    return !file.filename().string().starts_with("instances");
  };
  if (!std::all_of(found.begin(), found.end(), is_other)) std::erase_if(found, is_other);
  std::erase_if(found, [](const fs::path& file) {
    if (file.filename().string().ends_with(".coco.json")) return false;
    const std::string content = read_at_most(file, kMaxJsonMegabytes);
    return content.find("\"images\"") == std::string::npos ||
           (content.find("\"annotations\"") == std::string::npos &&
            content.find("\"categories\"") == std::string::npos);
  });
  return found;
}

bool is_voc_file(const fs::path& file) {
  if (extension_of(file) != ".xml") return false;
  std::string start = read_file(file, 4096);
  std::erase(start, '\0');  // so that UTF-16 is recognised too
  return start.find("<annotation") != std::string::npos &&
         start.find("<annotations") == std::string::npos;
}

/// A text file in annotations/ whose rows have VisDrone's eight values, where YOLO's have five.
bool is_visdrone_file(const fs::path& file) {
  if (extension_of(file) != ".txt" ||
      lower_case(file.parent_path().filename().string()) != "annotations")
    return false;
  const std::string start = read_file(file, 256);
  const std::vector<Line> lines = lines_of(start);
  if (lines.empty()) return false;
  try {
    return parse_row(lines[0].text).size() == 8;
  } catch (const Error&) {  // the reader will say what is wrong with it
    return std::count(lines[0].text.begin(), lines[0].text.end(), ',') >= 7;
  }
}

/// The files below `root` but for those of training runs, whose val.txt would pass for a split.
std::vector<fs::path> files_outside_runs(const fs::path& root) {
  std::vector<fs::path> files = list_files(root);
  std::set<fs::path> runs = {root / "runs"};
  for (const fs::path& file : files) {
    if (file.filename() == "args.yaml" && is_file(file.parent_path() / "results.csv"))
      runs.insert(file.parent_path());
  }
  std::erase_if(files, [&](fs::path above) {
    while (above != root && above.has_relative_path() && !runs.contains(above))
      above = above.parent_path();
    return above != root && runs.contains(above);
  });
  return files;
}

Draft read_folder(const fs::path& root, const ReadOptions& options) {
  if (const fs::path file = choose_description(files_directly_in(root)); !file.empty()) {
    return read_yolo_description(file);
  }
  const std::vector<fs::path> files = files_outside_runs(root);
  if (const auto json = coco_files_among(files); !json.empty())
    return read_coco(root, json, options.need_images);
  if (std::any_of(files.begin(), files.end(), is_voc_file)) return read_voc(root, files);
  if (std::any_of(files.begin(), files.end(), is_visdrone_file)) return read_visdrone(root, files);
  if (const fs::path file = choose_description(files); !file.empty())
    return read_yolo_description(file);
  require(!images_among(files).empty(), root.string(),
          ": there is no dataset here, as there are no images");
  require(!files_among(files, ".txt").empty(), root.string(),
          ": there are images but no labels; Shrike reads YOLO and VisDrone (.txt), Pascal VOC "
          "(.xml) and COCO (.json)");
  return read_yolo_folder(root, files);
}

Draft read_draft(const fs::path& source, const ReadOptions& options) {
  if (is_folder(source))
    return read_folder(source.has_filename() ? source : source.parent_path(), options);
  require(is_file(source), source.string(), ": no such file or folder");
  if (is_yaml(source)) return read_yolo_description(source);
  require(extension_of(source) == ".json", source.string(),
          ": a dataset is given as its folder, its data.yaml or a COCO .json file");
  Draft draft = read_coco(folder_of(source), {source}, options.need_images);
  draft.dataset.lone_file = true;
  return draft;
}

}  // namespace

Dataset read_dataset(const fs::path& source, const ReadOptions& options) {
  return finish(read_draft(source, options), options);
}

}  // namespace shrike::data
